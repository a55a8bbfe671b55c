//! The one error type. Its [`Cause`] steers the program, and its words are made when it is shown.

mod advice;
mod cause;
mod words;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use advice::{Advice, AdvicePart};
pub use cause::{
    Blame, Cause, InstanceRole, Kind, NoCode, Refusal, RefusalHint, SignInEnding, Stage,
};

pub type Result<T> = std::result::Result<T, Error>;

/// Holds no secret, so it may be logged, and stored for other processes to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub cause: Box<Cause>,
    /// What we were doing, outermost first.
    doing: Vec<String>,
    /// Advice that knows more of the situation than the cause's own.
    remedy: Option<Advice>,
    /// What a service answered, if the cause is our conclusion from that.
    answer: Option<String>,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { cause: cause.into(), doing: Vec::new(), remedy: None, answer: None }
    }
}

impl Error {
    /// A command's conclusion, with the exit code of the failures that led to it.
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Cause::Conclusion(kind, message.into()).into()
    }

    pub fn other(message: impl Into<String>) -> Self {
        Cause::Other(message.into()).into()
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Cause::Usage(message.into()).into()
    }

    pub fn config(message: impl Into<String>) -> Self {
        Cause::Misconfigured(message.into()).into()
    }

    /// One error for all, with their exit code if they agree on one. `job` is what they kept us from.
    pub fn of_all(job: &str, mut errors: Vec<Self>) -> Result<()> {
        if errors.len() < 2 {
            return errors.pop().map_or(Ok(()), Err);
        }
        let list: Vec<_> = errors.iter().map(|error| format!("- {error}")).collect();
        Err(Self::from(Cause::Several { job: job.into(), errors }).remedy(list.join("\n")))
    }

    /// Each program whose failure is a cause of this error, with what it wrote on stderr.
    pub fn program_output(&self) -> Vec<(&str, &str)> {
        match &*self.cause {
            Cause::ProgramFailed { program, stderr, .. } if !stderr.trim().is_empty() => {
                vec![(program, stderr)]
            }
            Cause::Several { errors, .. } => errors.iter().flat_map(Self::program_output).collect(),
            _ => Vec::new(),
        }
    }

    pub fn remedy(self, remedy: impl Into<Advice>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Puts what we were doing in front of why it failed.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.doing.insert(0, doing.to_string());
        self
    }

    /// Quotes the refusal from which this was concluded.
    pub fn concluded_from(self, refusal: &Self) -> Self {
        let Cause::Refused { who, said, .. } = &*refusal.cause else { return self };
        Self { answer: Some(format!("{who} answered {said}")), ..self }
    }

    /// For an error code that means something else in answer to one call than it usually does.
    pub fn reading(mut self, usual: Refusal, here: Refusal) -> Self {
        if let Cause::Refused { why, .. } = &mut *self.cause
            && *why == usual
        {
            *why = here;
        }
        self
    }

    /// The same words with another exit code.
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { remedy: self.advice(), ..Self::new(kind, self.message()) }
    }

    pub fn kind(&self) -> Kind {
        self.cause.kind()
    }

    /// Why a service refused, if that is what happened.
    pub fn refusal(&self) -> Option<Refusal> {
        if let Cause::Refused { why, .. } = *self.cause { Some(why) } else { None }
    }

    /// What happened, on one line.
    pub fn message(&self) -> String {
        let cause = match &self.answer {
            Some(answer) => format!("{} ({answer})", self.cause),
            None => self.cause.to_string(),
        };
        self.doing.iter().cloned().chain([cause]).collect::<Vec<_>>().join(": ")
    }

    /// What to do about it.
    pub fn advice(&self) -> Option<Advice> {
        self.remedy.clone().or_else(|| self.cause.usual_remedy().map(Into::into))
    }

    pub fn exit_code(&self) -> u8 {
        self.kind() as u8
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())?;
        self.advice()
            .unwrap_or_default()
            .to_string()
            .lines()
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl std::error::Error for Error {}
