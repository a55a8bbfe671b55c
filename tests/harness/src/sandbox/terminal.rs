//! A real pseudo-terminal, with the test as the person at its keyboard.

use std::fs::File;
use std::io::Write;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions};

use super::process::Capture;
use crate::time::{self, HANG};

/// It controls one running process at a time; see [`super::Command::on`].
pub struct Terminal {
    keyboard: File,
    device: File,
    screen: Capture,
}

impl Terminal {
    pub fn open() -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).expect("a pseudo-terminal");
        fcntl_setfd(&master, FdFlags::CLOEXEC).expect("close on exec");
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).expect("an unlocked terminal");
        let name = pty::ptsname(&master, Vec::new()).expect("the terminal's name");
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(name, flags, Mode::empty()).expect("the terminal's device");
        let keyboard = File::from(master);
        let screen = Capture::start(Some(keyboard.try_clone().expect("a second handle")));
        Self { keyboard, device: device.into(), screen }
    }

    /// The program's side, to pass as one of its streams.
    pub fn device(&self) -> File {
        self.device.try_clone().expect("a second handle")
    }

    /// Types these keys: `\n` is Enter, `\x03` Ctrl-C, `\x04` Ctrl-D.
    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).expect("typed keys");
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_for_nth(1, text);
    }

    /// Waits until `text` has been shown `count` times.
    #[track_caller]
    pub fn wait_for_nth(&self, count: usize, text: &str) {
        let shown =
            time::poll(HANG, || (self.screen.text().matches(text).count() >= count).then_some(()));
        assert!(shown.is_some(), "the terminal never showed {text:?}:\n{}", self.screen.text());
    }

    /// Everything shown up to this moment.
    pub fn screen(&self) -> String {
        // Output crosses the terminal in order, so once a mark is through, all before it is.
        const MARK: &str = "\u{200b}";
        let marks = self.screen.text().matches(MARK).count();
        (&self.device).write_all(MARK.as_bytes()).expect("a written mark");
        self.wait_for_nth(marks + 1, MARK);
        self.screen.text().replace(MARK, "")
    }

    /// Takes it out of line mode, as a full-screen program does.
    pub fn make_raw(&self) {
        let mut settings = termios::tcgetattr(&self.device).expect("terminal settings");
        settings.make_raw();
        termios::tcsetattr(&self.device, OptionalActions::Now, &settings).expect("raw mode");
    }

    /// Whether it echoes, edits lines and sends signals, as a shell expects to find it.
    pub fn is_sane(&self) -> bool {
        let settings = termios::tcgetattr(&self.device).expect("terminal settings");
        settings.local_modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG)
    }
}
