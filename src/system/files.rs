//! Reading with a limit, and writing whole files or nothing.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

pub const KIB: u64 = 1024;
pub const MIB: u64 = 1024 * KIB;

/// What [`stage`] calls its files, so that a killed writer's can be found.
pub const STAGED_PREFIX: &str = ".eks-token-staged-";
/// How many of them end a staged file's name.
const RANDOM_LETTERS: usize = 6;

/// Reads a regular file of at most `limit` bytes. Anything else is `InvalidInput`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open_without_waiting(path)?;
    read_open(&file, &file.metadata()?, limit)
}

/// Reads a pipe, such as a shell's `<(command)`, to its end. `None` if `path` is no pipe.
///
/// A pipe gives its contents only once, so they are kept for any later call.
#[cfg(unix)]
pub fn read_pipe(path: &Path, limit: u64) -> Option<io::Result<Vec<u8>>> {
    use std::collections::BTreeMap;
    use std::os::unix::fs::FileTypeExt;
    use std::sync::Mutex;

    static READ: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());

    path.metadata().ok().filter(|metadata| metadata.file_type().is_fifo())?;
    let mut read = super::locked(&READ);
    let first_reading = || {
        let pipe = open_without_waiting(path)?;
        rustix::io::ioctl_fionbio(&pipe, false)?;
        let bytes = Some(read_stream(pipe, limit)?).filter(|bytes| !bytes.is_empty());
        bytes.ok_or_else(|| io::Error::other("it is a pipe, and nothing was written to it"))
    };
    let bytes = read.get(path).cloned().map_or_else(first_reading, Ok);
    Some(bytes.inspect(|bytes| drop(read.insert(path.into(), bytes.clone()))))
}

/// Opening a pipe that nobody writes to would otherwise hang.
fn open_without_waiting(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits() as i32,
    );
    options.read(true).open(path)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    read(path, limit).map(super::text::decode)
}

pub(super) fn read_open(file: &File, metadata: &Metadata, limit: u64) -> io::Result<Vec<u8>> {
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    // With room for all of it, no copy of a secret is left behind by growing.
    read_into(Vec::with_capacity(metadata.len() as usize + 1), file, limit)
}

/// Reads to the end, unless that is more than `limit` bytes away.
pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    read_into(Vec::new(), stream, limit)
}

fn read_into(mut bytes: Vec<u8>, stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    let limit =
        if limit >= MIB { format!("{} MiB", limit / MIB) } else { format!("{} KiB", limit / KIB) };
    io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than the limit of {limit}"))
}

/// Writes `bytes` to a private file in `folder`, ready to be renamed into
/// place with [`replace`]. It is removed if dropped.
pub fn stage(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    stage_as(STAGED_PREFIX, folder, bytes)
}

/// As [`stage`], beside `target` and named after it, so that [`staged_for`] finds the file if this
/// process is killed.
pub fn stage_for(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    stage_as(&staged_prefix(target), folder_of(target), bytes)
}

/// The files that are staged to replace `target`. While its lock is held, each was left by a
/// process that was killed.
pub fn staged_for(target: &Path) -> Vec<PathBuf> {
    staged_with(&staged_prefix(target), folder_of(target))
}

/// The files in `folder` that [`stage`] has made, and whose names therefore show no target.
pub fn staged_without_target(folder: &Path) -> Vec<PathBuf> {
    staged_with(STAGED_PREFIX, folder)
}

fn staged_with(prefix: &str, folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    let fits =
        |name: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.len() == RANDOM_LETTERS);
    files.filter(|file| fits(&file.file_name().to_string_lossy())).map(|file| file.path()).collect()
}

fn staged_prefix(target: &Path) -> String {
    format!("{STAGED_PREFIX}{}-", target.file_name().unwrap_or_default().to_string_lossy())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage_as(prefix: &str, folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged =
        tempfile::Builder::new().prefix(prefix).rand_bytes(RANDOM_LETTERS).tempfile_in(folder)?;
    #[cfg(unix)]
    super::owner::hand_over(staged.as_file(), staged.path());
    staged.write_all(bytes)?;
    Ok(staged)
}

/// Renames `staged` over `target`, so that a reader sees either the old file or the new one.
///
/// Windows refuses the rename while an editor, a virus scanner or kubectl has either file open.
/// They soon let go, so there it is tried again for about a second.
pub fn replace(staged: NamedTempFile, target: &Path) -> io::Result<()> {
    #[cfg(unix)]
    super::owner::keep(staged.as_file(), target);
    let mut staged = staged.into_temp_path();
    let mut pauses = (0..10).map(|doublings| Duration::from_millis(1 << doublings));
    loop {
        let Err(refused) = staged.persist(target) else { return Ok(()) };
        match pauses.next().filter(|_| is_open_elsewhere(&refused.error)) {
            Some(pause) => std::thread::sleep(pause),
            None => return Err(refused.error),
        }
        staged = refused.path;
    }
}

fn is_open_elsewhere(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
}

/// For a file that cannot be replaced because it is a mount point, as when a container is given
/// that one file. A reader may see it half written.
pub fn overwrite(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(target)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Whether we may not change the file, or may not put one in its place.
pub fn is_read_only(path: &Path) -> bool {
    #[cfg(unix)]
    let is_closed = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err();
    #[cfg(windows)]
    let is_closed =
        |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().readonly());
    let target = behind_links(path);
    let folder = target.ancestors().skip(1).find(|folder| folder.exists());
    target.exists() && is_closed(&target) || folder.is_some_and(is_closed)
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Where a rename must aim so that a symbolic link survives it.
pub fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
