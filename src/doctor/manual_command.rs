//! Builds a `doctor` command line with an exec entry's own wrapper, variables and options. `doctor`
//! does not follow those in a kubeconfig that may be untrusted, so it prints this command for the
//! user to review and run.

use crate::kubeconfig::program::Program;
use crate::kubeconfig::{Arguments, Exec, redact, wrapper};
use crate::system::secret::is_secret_variable;
use crate::system::{Env, shell};

/// Returns the exec entry's command line, with `eks-token doctor` in place of the command that gets
/// a token. Returns `None` if the entry has no such command, sets a variable that is not AWS's, or
/// would show a secret.
pub fn command(exec: &Exec, env: &Env) -> Option<String> {
    let (mut words, args) = match exec.is_direct() {
        true => (Vec::new(), &exec.args[..]),
        false => {
            let at =
                wrapper::find_command(&exec.args, |word, _| Program::named_by(word).is_some())?;
            ([std::slice::from_ref(&exec.command), &exec.args[..at]].concat(), &exec.args[at + 1..])
        }
    };
    let (get, _) = Arguments(args).request(&exec.environment(env)).ok()?;
    words.extend(["eks-token", "doctor", "--cluster-name", &get.cluster].map(String::from));
    words.extend(get.options.to_arguments());

    // Allow only plain `AWS_*` names. A variable's name cannot be quoted for the shell, and other
    // variables could change what any program does.
    let is_for_aws = |name: &str| {
        name.starts_with("AWS_")
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let variables: Vec<_> = exec.env.iter().map(|(name, value)| (&**name, &**value)).collect();
    let line = shell::command_line(&variables, &words);
    let has_safe_variables =
        variables.iter().all(|(name, value)| is_for_aws(name) && !is_secret_variable(name, value));
    (has_safe_variables && redact::words(&line) == line).then_some(line)
}
