//! One file for each verb, and what several of them share.

pub mod compare;
pub mod export;
pub mod fetch;
pub mod identify;
pub mod init;
pub mod inspect;
mod job;
pub mod merge;
pub mod parameters;
pub mod report;
pub mod reproduce;
pub mod run;
mod single;
pub mod verify;
