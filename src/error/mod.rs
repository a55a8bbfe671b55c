//! The program's only error type. Code makes decisions from an error's [`Cause`], and the message
//! is built only when the error is shown.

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

/// A failure, with its context and advice. An error holds no secret, so it may be logged, and
/// stored for other processes to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub cause: Box<Cause>,
    /// The operations that were under way, outermost first. They prefix the message.
    doing: Vec<String>,
    /// Advice for this specific situation, which replaces the cause's default advice.
    remedy: Option<Advice>,
    /// The service's own response, if `cause` is our interpretation of that response.
    answer: Option<String>,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { cause: cause.into(), doing: Vec::new(), remedy: None, answer: None }
    }
}

impl Error {
    /// Creates a command's summary of other failures. `kind` is theirs, so that their exit code is
    /// kept.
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

    /// Combines `errors` into one, or returns `Ok` if there are none. The result keeps their exit
    /// code if they all have the same one. `job` is the task that failed, and completes the
    /// sentence "could not …".
    pub fn combine(job: &str, mut errors: Vec<Self>) -> Result<()> {
        if errors.len() < 2 {
            return errors.pop().map_or(Ok(()), Err);
        }
        let list: Vec<_> = errors.iter().map(|error| format!("- {error}")).collect();
        Err(Self::from(Cause::Several { job: job.into(), errors }).remedy(list.join("\n")))
    }

    /// Returns the name and the stderr of each external program whose failure caused this error.
    /// Programs that wrote nothing are left out.
    pub fn program_output(&self) -> Vec<(&str, &str)> {
        match &*self.cause {
            Cause::ProgramFailed { program, stderr, .. } if !stderr.trim().is_empty() => {
                vec![(program, stderr)]
            }
            Cause::Several { errors, .. } => errors.iter().flat_map(Self::program_output).collect(),
            _ => Vec::new(),
        }
    }

    /// Sets the advice that is shown below the message.
    pub fn remedy(self, remedy: impl Into<Advice>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Prefixes the message with the operation that was under way.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.doing.insert(0, doing.to_string());
        self
    }

    /// Adds the service's response from `refusal` to the message, as the evidence for this error.
    /// Has no effect if `refusal` has a cause other than [`Cause::Refused`].
    pub fn concluded_from(self, refusal: &Self) -> Self {
        let Cause::Refused { who, explanation, .. } = &*refusal.cause else { return self };
        Self { answer: Some(format!("{who} answered {explanation}")), ..self }
    }

    /// Changes the refusal `usual` to `replacement`, and leaves any other error unchanged. Use it
    /// after a call for which an error code does not have its usual meaning.
    pub fn reclassify(mut self, usual: Refusal, replacement: Refusal) -> Self {
        if let Cause::Refused { why, .. } = &mut *self.cause
            && *why == usual
        {
            *why = replacement;
        }
        self
    }

    /// Returns an error with the same message and advice, but a different exit code.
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

    /// What the user should do: the advice set with [`Self::remedy`], or else the cause's default
    /// advice.
    pub fn advice(&self) -> Option<Advice> {
        self.remedy.clone().or_else(|| self.cause.default_remedy().map(Into::into))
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
