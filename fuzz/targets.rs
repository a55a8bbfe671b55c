//! Fuzz targets for each parser that we wrote. A target must not panic, and asserts properties that
//! hold for any input. `fuzz/run` runs them.

use std::path::Path;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use tempfile::TempDir;

use crate::auth::cache::{Cache, EntryName, entry_format};
use crate::auth::exec_credential::ExecInfo;
use crate::auth::identity::{Identity, Options, Portal, SignIn, is_same_portal};
use crate::auth::net::{Reply, proxy, tls};
use crate::auth::sign_in::SignInRefresher;
use crate::auth::sources::web_identity::Claims;
use crate::auth::sources::{helper, issuers, parse_code, replay, sso};
use crate::auth::token::{PREFIX, decode, host};
use crate::clusters::setup::TeamFile;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{
    self, Addition, Arguments, Conversion, Direction, Draft, Editor, Kubeconfig, NewExec, Paths,
    ReuseHelper, Switch, UserName, wrapper,
};
use crate::system::secret::{Secret, quote_safely};
use crate::system::{Env, System, clock, shell, text};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 12] = [
    ("config", config),
    ("kubeconfig", kubeconfig),
    ("arguments", arguments),
    ("token", token),
    ("cache", cache),
    ("words", words),
    ("replies", replies),
    ("network", network),
    ("switch", switch),
    ("sign_in", sign_in),
    ("client", client),
    ("team_file", team_file),
];

static HOME: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a temporary folder"));

fn environment() -> Env {
    Env::default().with([("HOME", HOME.path()), ("USERPROFILE", HOME.path())])
}

/// Fuzzes the AWS config file. Windows line endings and a byte order mark must not change the
/// identity that it resolves to.
fn config(input: &[u8]) {
    let path = HOME.path().join("config");
    let resolve = |contents: &[u8]| {
        std::fs::write(&path, contents).expect("a written file");
        let identity = Identity::resolve(
            &Options::default(),
            &environment().with([("AWS_CONFIG_FILE", &path)]),
        );
        identity.map(|identity| (identity.to_string(), identity.key())).ok()
    };
    let from_windows = format!("\u{feff}{}", text::decode(input.into()).replace('\n', "\r\n"));
    assert_eq!(resolve(input), resolve(from_windows.as_bytes()));
}

/// Fuzzes adding a context to a kubeconfig. The addition must either be refused, or produce a file
/// that has the new context and keeps the existing kubeconfig users.
fn kubeconfig(input: &[u8]) {
    let path = Path::new("config");
    let Ok(file) = kubeconfig::File::parse(path, Some(input)) else { return };
    for exec in file.users.iter().flat_map(|user| &user.exec) {
        wrapper::replace_peer(exec, "eks-token", &Env::default());
        wrapper::peer_in_script(exec, &Env::default());
    }
    let config = Kubeconfig::merge(vec![file]);
    let addition = Addition {
        cluster_arn: "c".into(),
        cluster_entry: "c".into(),
        address: kubeconfig::Address {
            server: Some("https://a: #b".into()),
            certificate_authority_data: Some("0123".into()),
            ..Default::default()
        },
        namespace: None,
        context: "a".into(),
        user: UserName::Given("v".into()),
        exec: NewExec {
            command: "eks-token".into(),
            args: vec!["get".into(), "no".into()],
            env: Vec::new(),
        },
        identity: Vec::new(),
    };
    let mut draft = Draft::new(&config, path);
    if draft.add(&addition).is_ok()
        && let Ok(Some(edited)) = draft.files()[0].document()
    {
        let old = &config.files[0];
        old.diff(&edited);
        let new =
            kubeconfig::File::parse(path, Some(edited.text().as_bytes())).expect("a kubeconfig");
        assert!(old.users.iter().zip(&new.users).all(|(old, new)| old.name == new.name));
        let new = Kubeconfig::merge(vec![new]);
        let user = new.select(Some("a")).expect("the context").user;
        assert_eq!(user.exec.as_ref().expect("a plugin").args, addition.exec.args);
    }
}

/// Fuzzes an exec entry's arguments. Identity options that are written back as arguments must parse
/// to the same options.
fn arguments(input: &[u8]) {
    let env = environment();
    let words: Vec<_> = String::from_utf8_lossy(input).split(' ').map(String::from).collect();
    let Ok((get, _)) = Arguments(&words).request(&env) else { return };
    let _ = Identity::resolve(&get.options, &env);
    let written =
        [vec!["get".into(), "--cluster-name=a".into()], get.options.to_arguments()].concat();
    assert_eq!(
        Arguments(&written).request(&env).expect("our own arguments").0.options,
        Options { reads_go_variables: false, ..get.options }
    );
}

/// Fuzzes token decoding. For any token that is accepted, the decoded host must be the host in the
/// token's URL, and must be an STS host.
fn token(input: &[u8]) {
    let _ = decode::decode(&String::from_utf8_lossy(input), 0);
    if let Ok(token) =
        decode::decode(&format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(input)), 0)
    {
        let url = url::Url::parse(&String::from_utf8_lossy(input)).expect("a URL");
        assert_eq!(url.host_str(), Some(token.host.name.as_str()));
        assert!(token.host.name.starts_with("sts") && url.port().is_none());
    }
}

/// Fuzzes the names and the file format of cache entries. Both must survive a round trip.
fn cache(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let _ = entry_format::decode("name", input);
    assert!(
        text.lines().all(|line| EntryName::parse(line).is_none_or(|name| name.to_string() == line))
    );
    let header = entry_format::Header {
        written_micros: 1,
        expires: 2,
        label: text.into(),
        ..Default::default()
    };
    let bytes = entry_format::encode("name", &header, input).expect("an entry");
    assert_eq!(
        entry_format::decode("name", &bytes),
        Ok(entry_format::StoredEntry { header, body: input })
    );
}

/// Fuzzes text decoding, command line splitting and path expansion. Quoted words must split back
/// into the same words.
fn words(input: &[u8]) {
    let line = text::decode(input.into());
    shell::split_windows(&line);
    environment().expand_path(text::unquote(&line));
    let words = shell::split_posix(&line).unwrap_or(vec![line]);
    if cfg!(unix) {
        assert_eq!(shell::split_posix(&shell::command_line(&[], &words)), Some(words));
    }
}

/// Fuzzes the parsers for what credential helpers, STS, identity providers and browsers send.
fn replies(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let _ = helper::parse_output(&text).map(|keys| keys.masked_id());
    text.split('"').filter_map(clock::parse_time).for_each(|time| drop(clock::format_time(time)));
    replay::field(&Reply::new(input.into()), "Arn");
    sso::callback::code_in(&text, "s");
    let jwt = format!("a.{}.b", BASE64_URL_SAFE_NO_PAD.encode(input));
    Claims::of(&Secret::new(&jwt));
    let tokens = [&*text, &jwt].into_iter().filter_map(issuers::as_jwt);
    tokens.for_each(|token| assert!(token.expose().bytes().all(|it| it.is_ascii_graphic())));
    assert!(!quote_safely(&text, &[]).contains(char::is_control));
}

/// Fuzzes the parsers for `NO_PROXY`, server addresses and PEM certificates.
fn network(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    tls::certificates(&text);
    for line in text.lines() {
        assert!(host::region_of_server(line).is_none_or(|region| host::is_region(&region)));
        if let Ok(url) = line.parse() {
            proxy::bypasses_proxy(&text, &url);
        }
    }
}

/// Fuzzes `convert` and `revert`. Both must keep the kubeconfig's user names, and a second
/// `convert` must change nothing.
fn switch(input: &[u8]) {
    let Ok(before) = kubeconfig::File::parse(Path::new("config"), Some(input)) else { return };
    let folder = TempDir::new_in(HOME.path()).expect("a temporary folder");
    let (path, env) = (folder.path().join("config"), &environment());
    std::fs::write(&path, input).expect("a written file");
    let paths = Paths::find_for_edit(Some(&path), env).expect("a path");
    let own = &OwnCommand { full_path: "/bin/eks-token".into(), is_on_path: true };
    let run = |direction| {
        let switch = Switch { direction, absolute: false, only: None, own, env };
        let _ = Editor::edit(
            &paths,
            None,
            false,
            &System { env: env.clone(), ..System::capture() },
            |editor| switch.apply(editor, &editor.config.files[0]).map(drop),
        );
        let after = kubeconfig::File::load(&path).expect("a kubeconfig");
        assert!(before.users.iter().map(|it| &it.name).eq(after.users.iter().map(|it| &it.name)));
        std::fs::read(&path).expect("the file")
    };
    let convert = || {
        run(Direction::Convert(Conversion {
            wrapped: true,
            sign_in: Some("auto"),
            reuse_helper: ReuseHelper::Unchanged,
        }))
    };
    assert_eq!(convert(), convert());
    run(Direction::Revert);
}

/// Fuzzes the parsers for sign-in files, access portal URLs and MFA codes.
fn sign_in(input: &[u8]) {
    let path = HOME.path().join("sign-in.json");
    std::fs::write(&path, input).expect("a written file");
    if let Some(portal) = Portal::of_file(path) {
        assert!(host::is_region(&portal.region));
        if let Ok(url) = url::Url::parse(&portal.start_url) {
            assert!(is_same_portal(&portal.start_url, &format!("{url}#/")));
        }
        let system = &System { env: environment(), ..System::capture() };
        let cache = &Cache::open_unencrypted(system, &Default::default());
        let refresher = SignInRefresher { system, cache, sign_in: SignIn::IdentityCenter(&portal) };
        refresher.lasts_until().ok().flatten().map(clock::format_time);
    }
    for piece in String::from_utf8_lossy(input).split('"') {
        sso::start_url::is_well_formed(piece);
        assert!(parse_code(piece).is_none_or(|code| code.expose().parse::<u32>().is_ok()));
    }
}

/// Fuzzes `KUBERNETES_EXEC_INFO`. A client may use it to name a cluster and a region, but never to
/// choose an identity.
fn client(input: &[u8]) {
    let env = environment().with([("KUBERNETES_EXEC_INFO", &*String::from_utf8_lossy(input))]);
    ExecInfo::read(&env).server.as_deref().and_then(host::region_of_server);
    if let Ok((get, _)) = Arguments(&["get".into()]).request(&env) {
        assert!(!get.cluster.is_empty() && get.cluster.bytes().all(|it| it.is_ascii_graphic()));
        assert!(get.options.server_region.as_deref().is_none_or(host::is_region));
        assert_eq!(Options { server_region: None, ..get.options }, Options::default());
    }
}

/// Fuzzes the team file that `setup` reads. The YAML that `setup --print` writes for it must parse
/// back to the same choices.
fn team_file(input: &[u8]) {
    let Ok(file) = TeamFile::parse("team", text::decode(input.into())) else { return };
    let printed = file.to_yaml().expect("YAML");
    assert!(TeamFile::parse("printed", printed).is_ok_and(|again| again == file));
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_target_holds_for_its_seed_and_for_seeded_changes_to_it() {
        let mut random = fastrand::Rng::with_seed(7);
        for (name, target) in super::TARGETS {
            let seed =
                std::fs::read(format!("{}/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            target(&seed);
            for _ in 0..100 {
                let (mut input, at) = (seed.clone(), random.usize(..seed.len()));
                input[at] = seed[random.usize(..seed.len())];
                target(&input);
            }
        }
    }
}
