//! Files and variables as people really save and paste them give the clean result.

use crate::support::*;

/// `ID` and `SECRET` stand for Alice's keys.
const CLEAN: &str =
    "[profile work]\nregion = eu-west-1\naws_access_key_id = ID\naws_secret_access_key = SECRET\n";

#[track_caller]
fn assert_reads_as_clean(template: &str, encode: impl Fn(String) -> Vec<u8>) {
    let sandbox = sandbox();
    let keys = sandbox.aws.user("alice");
    let text = template
        .replace(" ID", &format!(" {}", keys.id))
        .replace(" SECRET", &format!(" {}", keys.secret));
    sandbox.write_config(encode(text));
    let output = sandbox.get("--profile work").run();
    assert!(output.code == Some(0) && output.stderr.is_empty(), "{template:?}\n{output}");
    assert_eq!(output.token().host(), "sts.eu-west-1.amazonaws.com", "{template:?}");
    assert_eq!(sandbox.caller_of(&output).arn, user("alice"), "{template:?}");
}

#[test]
fn any_encoding_that_an_editor_saves() {
    let utf16 = |text: String, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    assert_reads_as_clean(CLEAN, |text| format!("\u{feff}{text}").into());
    assert_reads_as_clean(CLEAN, |text| utf16(text.replace('\n', "\r\n"), u16::to_le_bytes));
    assert_reads_as_clean(CLEAN, |text| utf16(text, u16::to_be_bytes));
    assert_reads_as_clean(CLEAN, |text| [b"# caf\xe9\n", text.as_bytes()].concat());
    assert_reads_as_clean(&CLEAN.replace("eu-west-1", "eu-west-1 # café"), latin1);
    assert_reads_as_clean(&format!("{CLEAN}note = café\n[profile équipe]\n"), latin1);
}

fn latin1(text: String) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

#[test]
fn a_stray_byte_in_what_we_use_is_an_error_that_says_to_save_as_utf8() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(ADMIN);
    let keys = sandbox.aws.user("alice").ini();
    let role = format!("[default]\n{keys}source_profile = default\nrole_arn = {ADMIN}\n");
    for (contents, options, place) in [
        (latin1(format!("{role}external_id = café\n")), "", "config:6"),
        (latin1(role.replace("role_arn =", "role_arn\u{a0}=")), "", "config:5"),
        (latin1(format!("[profile équipe]\n{keys}")), "--profile équipe", "config:1"),
        (role.encode_utf16().flat_map(u16::to_le_bytes).collect(), "", "config"),
        (role.encode_utf16().flat_map(u16::to_be_bytes).collect(), "", "config"),
        (format!("東京\n{role}").encode_utf16().flat_map(u16::to_be_bytes).collect(), "", "config"),
        // What a crash can leave of a file.
        ([&b"# work\n"[..], &[0; 100]].concat(), "", "config"),
    ] {
        sandbox.write_config(contents);
        sandbox.get(options).run().fails(CONFIGURATION).mentions(&[place, "save it as UTF-8"]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn any_layout_whose_meaning_is_plain() {
    for template in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \t\n\n"),
        CLEAN.trim_end().into(),
        CLEAN.replace(" =", ":"),
        CLEAN.replace(" = ", "\t= "),
        CLEAN.replace('\n', "\n    "),
        CLEAN.replace('\n', "\n  # an indented comment\n; another\n"),
        CLEAN.replace("aws_access_key_id", "AWS_ACCESS_KEY_ID").replace("region", "Region"),
        CLEAN.replace("[profile work]", "[profile   work ] # mine"),
        CLEAN.replace("[profile work]", "[profile \"work\"]"),
        CLEAN.replace("eu-west-1", "eu-west-1 # Ireland"),
        format!("{CLEAN}s3 =\n  region = us-east-1\n  max_concurrent_requests = 20\n"),
    ] {
        assert_reads_as_clean(&template, String::into_bytes);
    }
}

#[test]
fn trouble_in_an_unrelated_profile_does_not_matter() {
    for other in [
        "[profile other]\nregion = us-east-1\n[profile other]\nregion = us-east-2\n",
        "[profile other]\nregion = us-east-1\nregion = us-east-2\n",
        "[profile other]\nthis line has no separator\n",
        "[profile other]\nrole_arn = nonsense\nsource_profile = other\n",
        "[profile \"unclosed]\nregion = us-east-1\n",
        "[profile workshop]\nregion = us-east-1\n[plugins]\nwork = yes\n",
        "[profile other]\n# [profile work]\nregion = us-east-1\nnote = [profile work]\n",
    ] {
        assert_reads_as_clean(&format!("{other}{CLEAN}"), String::into_bytes);
        assert_reads_as_clean(&format!("{CLEAN}{other}"), String::into_bytes);
    }
}

#[test]
fn profile_names_may_hold_spaces_and_any_letter() {
    let sandbox = sandbox();
    for (header, name) in [
        ("\"Team Blue\"", "Team Blue"),
        ("'Team Blue'", "Team Blue"),
        ("équipe", "équipe"),
        ("a:b/c@d", "a:b/c@d"),
    ] {
        sandbox.write_config(format!("[profile {header}]\n{}", sandbox.aws.user("alice").ini()));
        assert_eq!(sandbox.caller_of(&sandbox.get("--profile").arg(name).run()).arn, user("alice"));
    }
}

#[test]
fn a_bad_line_in_the_profile_is_reported_by_file_and_number_but_not_shown() {
    let sandbox = sandbox();
    let keys = sandbox.aws.user("alice");
    let pasted = keys.secret.trim_end_matches('=');
    let file = sandbox.write_credentials(format!(
        "# mine\n[default]\naws_access_key_id = {}\n{pasted}\n",
        keys.id
    ));
    let output = sandbox.get("").run();
    let place = file.display().to_string();
    let (_, after) =
        output.fails(CONFIGURATION).mentions(&[&place]).stderr.split_once(&place).unwrap();
    assert!(after.starts_with(":4") || output.stderr.contains("line 4"), "{output}");
}

#[test]
fn a_profile_is_merged_from_both_files_and_the_credentials_file_wins() {
    let sandbox = sandbox();
    sandbox.write_config(format!(
        "[profile work]\nregion = eu-west-1\n{}",
        sandbox.aws.user("old").ini()
    ));
    sandbox.write_credentials(format!("[work]\n{}", sandbox.aws.user("new").ini()));
    let output = sandbox.get("--profile work").run();
    assert_eq!(sandbox.caller_of(&output).arn, user("new"));
    assert_eq!(output.token().host(), "sts.eu-west-1.amazonaws.com");
}

#[test]
fn the_files_can_be_moved_and_their_paths_may_start_with_a_tilde() {
    let sandbox = sandbox();
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("ignored").ini()));
    sandbox.write("my keys", format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.set_env("AWS_SHARED_CREDENTIALS_FILE", "~/my keys");
    sandbox
        .set_env("AWS_CONFIG_FILE", sandbox.write("my config", "[default]\nregion = eu-west-1\n"));
    let output = sandbox.get("").run();
    assert_eq!(sandbox.caller_of(&output).arn, user("alice"));
    assert_eq!(output.token().host(), "sts.eu-west-1.amazonaws.com");
}

#[cfg(unix)]
#[test]
fn a_file_may_be_dev_null_or_missing() {
    let sandbox = alice();
    sandbox.set_env("AWS_CONFIG_FILE", "/dev/null");
    sandbox.set_env("AWS_SHARED_CREDENTIALS_FILE", sandbox.path("missing"));
    assert_eq!(sandbox.caller("").arn, user("alice"));
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_is_an_error_not_an_empty_file() {
    let sandbox = sandbox();
    sandbox.aws.set_instance_role(ADMIN);
    let file = sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    harness::set_mode(&file, 0);
    sandbox.get("").unprivileged().run().fails(CONFIGURATION).mentions(&[file.to_str().unwrap()]);
}

#[test]
fn blanks_around_a_pasted_variable_do_not_count() {
    let sandbox = alice();
    let keys = sandbox.aws.user("bob");
    sandbox.set_env("AWS_ACCESS_KEY_ID", format!(" {}\r", keys.id));
    sandbox.set_env("AWS_SECRET_ACCESS_KEY", format!("{}\n", keys.secret));
    sandbox.set_env("AWS_REGION", "eu-west-1\r\n");
    assert_eq!(sandbox.caller("").arn, user("bob"));
}

#[test]
fn an_indented_key_that_decides_the_identity_is_an_error_with_its_line() {
    let sandbox = sandbox();
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    for above in ["region = eu-west-1", "s3 =", "mfa_process = otp"] {
        for key in
            ["role_arn", "Source_Profile", "credential_process", "sso_role_name", "mfa_serial"]
        {
            sandbox.write_config(format!("[default]\n{above}\n  {key} = value\n"));
            sandbox.get("").run().fails(CONFIGURATION).mentions(&["config:3", key, "is indented"]);
        }
    }
}

#[test]
fn a_profile_may_have_brackets_in_its_name() {
    let sandbox = sandbox();
    let profile =
        |name: &str, person| format!("[profile {name}]\n{}", sandbox.aws.user(person).ini());
    sandbox
        .write_config(profile("Acme-[live]/Admin", "alice") + &profile("Acme-[live]/View", "bob"));
    assert_eq!(sandbox.caller("--profile Acme-[live]/Admin").arn, user("alice"));
    assert_eq!(sandbox.caller("--profile Acme-[live]/View").arn, user("bob"));
}
