//! What only a Windows console needs; `prompts` has the rest.

use harness::Terminal;

use crate::mfa::{SERIAL, guarded};
use crate::support::*;

#[test]
fn parallel_callers_on_one_console_share_one_prompt() {
    let (sandbox, console) = (guarded(""), Terminal::open());
    let clusters = ["a", "b", "c", "d", "e", "f"];
    let get = |cluster| sandbox.eks_token("get --cluster-name").arg(cluster);
    let callers = clusters.map(|cluster| get(cluster).controlled_by(&console).spawn());
    console.wait_for(SERIAL);
    console.press(&(sandbox.aws.mfa_code(SERIAL) + "\n"));
    for (caller, cluster) in callers.into_iter().zip(clusters) {
        assert_eq!(sandbox.who(caller.wait().is_quiet(), cluster).principal, ADMIN);
    }
    assert_eq!(console.screen().matches(SERIAL).count(), 1);
}

#[test]
fn does_not_ask_on_a_console_that_nobody_can_see() {
    guarded("").get("").on_hidden_console().run().fails(NEEDS_LOGIN);
}
