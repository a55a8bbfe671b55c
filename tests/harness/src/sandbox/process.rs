//! A running program. It is killed if it hangs or if the test ends first.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Output;
use crate::aws::lock;
use crate::{FakeAws, time};

pub struct Process {
    pub(super) child: Child,
    line: String,
    stdout: Capture,
    stderr: Capture,
    deadline: Duration,
    /// For the product: the fake whose secrets it must keep.
    audit: Option<FakeAws>,
}

impl Process {
    pub(super) fn watch(
        mut child: Child,
        line: String,
        input: Option<Vec<u8>>,
        deadline: Duration,
        audit: Option<FakeAws>,
    ) -> Self {
        if let Some(input) = input {
            let mut stdin = child.stdin.take().expect("a piped stdin");
            thread::spawn(move || stdin.write_all(&input));
        }
        let (stdout, stderr) =
            (Capture::start(child.stdout.take()), Capture::start(child.stderr.take()));
        Self { child, line, stdout, stderr, deadline, audit }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// What it has written to stderr so far.
    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Waits for a whole word on stderr that holds `part`, such as a sign-in URL.
    #[track_caller]
    pub fn wait_for_word(&self, part: &str) -> String {
        let find = |text: &str| {
            let mut words = text.split_inclusive(char::is_whitespace);
            let word =
                words.find(|word| word.contains(part) && word.ends_with(char::is_whitespace))?;
            Some(word.trim_end().to_owned())
        };
        time::poll(self.deadline, || {
            (self.stderr.has_ended() || find(&self.stderr()).is_some()).then_some(())
        });
        match find(&self.stderr()) {
            Some(word) => word,
            None => panic!("{} never printed {part:?}:\n{}", self.line, self.stderr()),
        }
    }

    /// Waits for the end. The product fails the test here if it panicked or put a secret on stderr.
    #[track_caller]
    pub fn wait(mut self) -> Output {
        let status = time::poll(self.deadline, || {
            let is_drained = self.stdout.has_ended() && self.stderr.has_ended();
            is_drained.then(|| self.child.try_wait().expect("the child's status"))?
        });
        let output = Output {
            line: self.line.clone(),
            code: status.and_then(|status| status.code()),
            stdout: self.stdout.text(),
            stderr: self.stderr.text(),
        };
        assert!(status.is_some(), "still running after {:?}\n{output}", self.deadline);
        if let Some(aws) = &self.audit {
            assert!(!output.stderr.contains("panicked at"), "a panic\n{output}");
            aws.assert_no_secret_in(&output.stderr);
        }
        output
    }

    /// Kills it, with whatever it started.
    pub fn kill(&mut self) {
        if self.is_running() {
            #[cfg(unix)]
            self.signal(rustix::process::Signal::KILL);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Collects a stream in the background.
pub(super) struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
}

impl Capture {
    pub fn start(stream: Option<impl Read + Send + 'static>) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let sink = bytes.clone();
        let reader = stream.map(|mut stream| {
            thread::spawn(move || {
                let mut buffer = [0; 8192];
                while let Ok(length @ 1..) = stream.read(&mut buffer) {
                    lock(&sink).extend(&buffer[..length]);
                }
            })
        });
        Self { bytes, reader }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.bytes)).into_owned()
    }

    fn has_ended(&self) -> bool {
        self.reader.as_ref().is_none_or(JoinHandle::is_finished)
    }
}
