//! Records which sign-in belongs to a start URL, for use when no `--sso-session` names one.
//!
//! The first time, the sign-in is inferred from the AWS config file. Without this record, adding an
//! `[sso-session]` for the same portal later could switch every kubeconfig entry that has only the
//! start URL to another user's sign-in.
//!
//! This is a stored format: one file for each start URL and region, which holds the sign-in's name.

use std::io;
use std::path::PathBuf;

use super::Digest;
use super::sign_in_file::own_aws_folder;
use crate::system::files::{self, KIB};
use crate::system::{Env, private};

/// Returns the name of the recorded sign-in, if there is one.
pub fn read(env: &Env, start_url: &str, region: &str) -> Option<String> {
    let path = own_aws_folder(env).ok()?.join(file_name(start_url, region));
    files::read_text(&path, 4 * KIB).ok().filter(|name| !name.is_empty())
}

pub fn write(env: &Env, start_url: &str, region: &str, name: &str) -> io::Result<()> {
    let folder = own_aws_folder(env).map_err(io::Error::other)?;
    private::create_folder(&folder)?;
    files::write_atomically(&folder.join(file_name(start_url, region)), name.as_bytes())
}

fn file_name(start_url: &str, region: &str) -> PathBuf {
    format!("start-url-{}", Digest::builder("start URL").add(start_url).add(region).finish()).into()
}
