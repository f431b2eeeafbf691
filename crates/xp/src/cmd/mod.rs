//! One file for each verb, and what several of them share.

pub mod compare;
pub mod enrol;
pub mod export;
mod eye_sheet;
pub mod fetch;
pub mod fit;
pub mod identify;
pub mod init;
pub mod inspect;
mod job;
mod kept;
pub mod merge;
mod one_run;
pub mod options;
pub mod parameters;
mod queries;
pub mod report;
pub mod reproduce;
pub mod run;
mod starter;
pub mod verify;
