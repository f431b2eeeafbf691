//! One file for each verb, and what several of them share.

pub mod compare;
pub mod export;
pub mod fetch;
pub mod identify;
pub mod init;
pub mod inspect;
mod job;
pub mod merge;
mod one_run;
pub mod options;
pub mod parameters;
mod queries;
pub mod report;
pub mod reproduce;
pub mod run;
pub mod verify;
