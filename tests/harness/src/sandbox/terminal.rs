//! A real pseudo-terminal, with the test as the person at its keyboard.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions};

use super::process::Capture;
use crate::aws::lock;
use crate::time::{self, HANG};

/// It controls one running process at a time; see [`super::Command::on`].
///
/// When a process that it controls exits, macOS revokes every descriptor of the program's side. So
/// that side is opened again by its name for each use.
pub struct Terminal {
    keyboard: Arc<File>,
    name: CString,
    /// The newest descriptor of the program's side. It is never read or written: it only keeps the
    /// terminal's settings and typed keys, which are lost while nobody has that side open.
    kept_open: Mutex<Option<File>>,
    screen: Capture,
}

/// Reads what the terminal shows. The end of its output only means that nobody has the program's
/// side open at the moment, so this goes on until the terminal is dropped.
struct Screen(Weak<File>);

impl Read for Screen {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(read) = self.0.upgrade().map(|keyboard| (&*keyboard).read(buffer)) {
            match read {
                Ok(length @ 1..) => return Ok(length),
                _ => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        Ok(0)
    }
}

impl Terminal {
    pub fn open() -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).expect("a pseudo-terminal");
        fcntl_setfd(&master, FdFlags::CLOEXEC).expect("close on exec");
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).expect("an unlocked terminal");
        let name = pty::ptsname(&master, Vec::new()).expect("the terminal's name");
        let keyboard = Arc::new(File::from(master));
        let screen = Capture::start(Some(Screen(Arc::downgrade(&keyboard))));
        Self { keyboard, name, kept_open: Mutex::default(), screen }
    }

    /// The program's side, to pass as one of its streams.
    pub fn device(&self) -> File {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = File::from(
            rustix::fs::open(&*self.name, flags, Mode::empty()).expect("the terminal's device"),
        );
        *lock(&self.kept_open) = Some(device.try_clone().expect("a second handle"));
        device
    }

    /// Types these keys: `\n` is Enter, `\x03` Ctrl-C, `\x04` Ctrl-D.
    pub fn press(&self, keys: &str) {
        let _open = self.device();
        (&*self.keyboard).write_all(keys.as_bytes()).expect("typed keys");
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
        self.device().write_all(MARK.as_bytes()).expect("a written mark");
        self.wait_for_nth(marks + 1, MARK);
        self.screen.text().replace(MARK, "")
    }

    /// Takes it out of line mode, as a full-screen program does.
    pub fn make_raw(&self) {
        let mut settings = termios::tcgetattr(self.device()).expect("terminal settings");
        settings.make_raw();
        termios::tcsetattr(self.device(), OptionalActions::Now, &settings).expect("raw mode");
    }

    /// Whether it echoes, edits lines and sends signals, as a shell expects to find it.
    pub fn is_sane(&self) -> bool {
        let settings = termios::tcgetattr(self.device()).expect("terminal settings");
        settings.local_modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_works_on_after_its_descriptors_are_gone_as_on_macos() {
        let terminal = Terminal::open();
        for count in 1..=2 {
            terminal.device().write_all(b"shown").unwrap();
            terminal.wait_for_nth(count, "shown");
            *lock(&terminal.kept_open) = None;
            // The reader must meet the end of the output before the terminal is opened again.
            std::thread::sleep(Duration::from_millis(50));
        }

        terminal.press("typed");
        terminal.wait_for("typed");
        assert!(terminal.is_sane());
        assert_eq!(terminal.screen(), "shownshowntyped");
    }
}
