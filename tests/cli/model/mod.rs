//! Random histories of sign-ins, sign-outs, revocations, clock moves, faults, signals and requests. Four things
//! must hold. Every token served belongs to the identity of that moment, even where only a helper or
//! a metadata service knows of a change. It lives as long as it claims. A sign-in that can be
//! renewed is never lost. And after `logout` succeeds, what it named gets no token until a person acts.
//!
//! `contexts` has histories of the AWS config file. `MODEL_SEEDS=100..200 cargo test --test cli model`
//! tries other histories of both kinds.

mod contexts;

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use harness::time::{MINUTE, wait_for};
use harness::{Command, Fault, Output, Role, Sandbox, Service};

use crate::doctor::write_context;
use crate::sources::{SignedIn, Source};
use crate::support::*;

#[cfg(unix)]
const CACHE_FOLDERS: [&str; 4] =
    [".cache", ".cache/eks-token", "Library/Caches", "Library/Caches/eks-token"];
const STEPS: usize = 120;
const VIEWER: &str = "arn:aws:iam::111122223333:role/viewer";

/// The shortest-lived thing that a sign-in leaves lasts an hour.
const SIGN_IN_LASTS: i64 = 40 * MINUTE;

/// Half of the histories keep to these, which have the most to lose.
const ON_A_LAPTOP: &[Source] = &[
    Source::IdentityCenter,
    Source::PortalOptions,
    Source::ConsoleLogin,
    #[cfg(unix)]
    Source::Helper,
];

#[derive(Clone, Debug)]
enum Trouble {
    None,
    Sts(Fault),
    /// A second caller comes while the first waits for a reply.
    SlowReply,
    /// It comes while a reply is awaited, after AWS has acted.
    #[cfg(unix)]
    Signal,
    /// These folders under the home are read-only for one request.
    #[cfg(unix)]
    FailedWrites(&'static [&'static str]),
}

impl Trouble {
    fn keeps_us_from_renewing(&self) -> bool {
        #[cfg(unix)]
        if let Self::FailedWrites(folders) = self {
            return folders[0].starts_with(".aws");
        }
        matches!(self, Self::Sts(_))
    }
}

#[test]
fn every_token_is_the_right_identitys_and_lives_as_long_as_it_claims() {
    for_each_seed(|seed| {
        let mut history = History::new(seed);
        (0..STEPS).for_each(|_| history.step());
        assert!(history.tokens > STEPS / 5, "only {} tokens were checked", history.tokens);
    });
}

fn for_each_seed(check: impl Fn(u64) + Sync) {
    let range = std::env::var("MODEL_SEEDS").unwrap_or("0..8".into());
    let (first, end) = range.split_once("..").expect("MODEL_SEEDS=FIRST..END");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    for seeds in seeds.chunks(8) {
        each_in_parallel(seeds, |&seed| check(seed));
    }
}

struct History {
    random: Rng,
    sandbox: Sandbox,
    sources: &'static [Source],
    source: Source,
    is_signed_out: bool,
    identity: SignedIn,
    signed_in_at: i64,
    events: Vec<String>,
    tokens: usize,
}

impl History {
    fn new(seed: u64) -> Self {
        let sandbox = sandbox();
        for role in [ADMIN, VIEWER] {
            sandbox.aws.add_role(Role::with_arn(role).allows_tags());
        }
        let sources = if seed.is_multiple_of(2) { Source::ALL } else { ON_A_LAPTOP };
        let source = sources[0];
        Self {
            random: Rng::with_seed(seed),
            identity: source.sign_in(&sandbox, "alice"),
            signed_in_at: sandbox.aws.now(),
            sources,
            source,
            is_signed_out: false,
            sandbox,
            events: Vec::new(),
            tokens: 0,
        }
    }

    fn step(&mut self) {
        match self.random.u8(..100) {
            75..100 if self.is_signed_out => self.sign_in(),
            71..75 => self.log_out(),
            0..8 => {
                self.source = self.pick(self.sources);
                self.sign_in();
            }
            8..12 => self.sign_in(),
            12..32 => self.let_time_pass(),
            32..36 => self.revoke_a_session(),
            36..40 => self.damage_an_entry(),
            40..42 => self.request(Trouble::Sts(Fault::Unavailable)),
            42..46 => self.request(Trouble::Sts(Fault::Refuse(403, "AccessDenied", "Denied"))),
            46..54 => self.request(Trouble::SlowReply),
            #[cfg(unix)]
            54..62 => self.request(Trouble::Signal),
            #[cfg(unix)]
            62..68 => {
                self.request(Trouble::FailedWrites(&[".aws/sso/cache", ".aws/login/cache"]));
            }
            #[cfg(unix)]
            68..71 => self.request(Trouble::FailedWrites(&CACHE_FOLDERS)),
            _ => self.request(Trouble::None),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn sign_in(&mut self) {
        let person = self.pick(&["alice", "bobby", "carol"]);
        self.events.push(format!("{person} signs in with {:?}", self.source));
        self.identity = self.source.sign_in(&self.sandbox, person);
        self.signed_in_at = self.sandbox.aws.now();
        self.is_signed_out = false;
    }

    fn log_out(&mut self) {
        let options = self.identity.options.clone();
        let by_options = if options.is_empty() { "--profile default" } else { &options };
        let has_a_sign_in = matches!(
            self.source,
            Source::IdentityCenter
                | Source::LegacyIdentityCenter
                | Source::PortalOptions
                | Source::ConsoleLogin
        );
        let form = self.pick(&[
            "",
            "--all",
            "--context prod",
            if has_a_sign_in { by_options } else { "" },
        ]);
        let is_during_a_call = self.random.bool();
        self.events.push(format!("logout {form} (during a call: {is_during_a_call})"));
        let sandbox = &self.sandbox;
        write_context(sandbox, &options, serde_json::Value::Null);

        let calls = sandbox.aws.count("AssumeRole");
        let under_way = is_during_a_call.then(|| {
            sandbox.aws.hold_replies(Service::Sts);
            let mut get = sandbox.get(&format!("{options} {AS_ADMIN} --refresh")).spawn();
            let has_got_there = || sandbox.aws.count("AssumeRole") > calls || !has_a_sign_in;
            wait_for("a call", || (has_got_there() || !get.is_running()).then_some(()));
            get
        });
        sandbox.run(&format!("logout {form}")).succeeds();
        sandbox.aws.release();
        let output = under_way.map(harness::Process::wait);
        self.is_signed_out = has_a_sign_in;
        if self.is_signed_out {
            output.inspect(|output| assert_eq!(output.code, Some(NEEDS_LOGIN), "{output}"));
            self.request(Trouble::None);
        }
    }

    fn let_time_pass(&mut self) {
        let seconds =
            self.pick(&[1, 1, 2, 4, 7, 8, 13, 15, 70]) * MINUTE + self.random.i64(-30..30);
        self.events.push(format!("{seconds} s pass"));
        self.sandbox.advance(seconds);
        let renews = matches!(
            self.source,
            Source::IdentityCenter | Source::PortalOptions | Source::ConsoleLogin
        );
        if !renews && self.sandbox.aws.now() > self.signed_in_at + SIGN_IN_LASTS {
            self.sign_in();
        }
    }

    /// The cluster then answers 401, so the client asks again, and that must give a token that works.
    fn revoke_a_session(&mut self) {
        if self.is_signed_out {
            return;
        }
        let is_cached_itself =
            matches!(self.source, Source::IdentityCenter | Source::PortalOptions);
        let role = self.pick(&[AS_ADMIN, if is_cached_itself { "" } else { AS_ADMIN }]);
        self.events.push(format!("the session is revoked ({role})"));
        // A session is checked once a minute at most.
        self.sandbox.advance(MINUTE);
        let Self { sandbox, identity, .. } = self;
        let options = format!("{} {role}", identity.options);
        let get = || sandbox.get(&options).exec_info(false);
        // Otherwise the token may be of a session that has since been replaced.
        sandbox.caller_of(&get().arg("--refresh").run());
        sandbox.aws.revoke(&sandbox.caller_of(&get().by_the_same_client().run()).access_key_id);
        get().by_the_same_client().run().succeeds();
        sandbox.await_session_checks();
        assert_eq!(sandbox.caller_of(&get().run()).origin, identity.origin);
    }

    fn damage_an_entry(&mut self) {
        let kind = self.pick(&["token-", "session-"]);
        let entries = self.sandbox.cache_files(kind);
        let [Some(victim), Some(other)] = [(); 2].map(|()| self.random.choice(&entries)) else {
            return;
        };
        self.events.push(format!("{victim:?} is overwritten from {other:?}"));
        let mut bytes = fs::read(other).unwrap();
        if self.random.bool() {
            bytes.truncate(self.random.usize(..=bytes.len()));
        }
        fs::write(victim, bytes).unwrap();
    }

    fn request(&mut self, trouble: Trouble) {
        let cluster = self.pick(&["prod", "prod", "staging"]);
        let roles = self.pick::<&[&str]>(&[&[], &[ADMIN], &[ADMIN], &[VIEWER], &[ADMIN, VIEWER]]);
        let extra = self.pick(&[
            "",
            "",
            "",
            "",
            "--output external",
            "--region us-west-2",
            "--refresh",
            "--no-cache",
        ]);
        let hops: String = roles.iter().map(|role| format!(" --role-arn {role}")).collect();
        let line = format!("get --cluster-name {cluster} {}{hops} {extra}", self.identity.options);
        self.events.push(format!("{line} ({trouble:?})"));

        let Self { sandbox, identity, .. } = self;
        if self.is_signed_out {
            sandbox.eks_token(&line).args(["--sign-in", "auto"]).run().fails(NEEDS_LOGIN);
            return;
        }
        let started = sandbox.local_now();
        let output = run(sandbox, || sandbox.eks_token(&line).exec_info(false), &trouble);
        match (&trouble, output.code) {
            (Trouble::Sts(Fault::Unavailable), Some(NETWORK))
            | (Trouble::Sts(Fault::Refuse(..)), Some(REFUSED)) => return,
            // It is not refreshed where its successor could not be kept, and works again afterwards.
            #[cfg(unix)]
            (Trouble::FailedWrites(_), Some(NEEDS_LOGIN))
                if output.stderr.contains("read-only") =>
            {
                return;
            }
            _ => output.is_quiet(),
        };

        let promised = if trouble.keeps_us_from_renewing() { 0 } else { 5 * MINUTE };
        assert!(output.expiry() > started + promised, "too short a life\n{output}");
        for moment in [started.max(output.token().signed_at()), output.expiry()] {
            let caller = sandbox.aws.verify_at(&output.token(), cluster, moment).unwrap();
            assert_eq!(caller.origin, identity.origin);
            let last_hops =
                caller.roles.iter().filter(|role| [ADMIN, VIEWER].contains(&role.as_str()));
            assert!(last_hops.eq(roles), "{caller:?}");
        }
        self.tokens += 1;
    }
}

/// Runs `command` under `trouble`, and gives the output of the run that was left to finish.
fn run<'a>(sandbox: &Sandbox, command: impl Fn() -> Command<'a>, trouble: &Trouble) -> Output {
    let stalled = || {
        let calls = sandbox.aws.calls().len();
        [Service::SsoOidc, Service::Signin, Service::Sso, Service::Sts]
            .into_iter()
            .for_each(|service| sandbox.aws.hold_replies(service));
        let mut process = command().spawn();
        wait_for("a call", || {
            (sandbox.aws.calls().len() > calls || !process.is_running()).then_some(())
        });
        process
    };
    match trouble {
        Trouble::None => command().run(),
        Trouble::Sts(fault) => {
            sandbox.aws.fail(Service::Sts, fault.clone());
            let output = command().run();
            sandbox.aws.heal();
            output
        }
        Trouble::SlowReply => {
            let (first, second) = (stalled(), command().spawn());
            std::thread::sleep(Duration::from_millis(100));
            sandbox.aws.release();
            first.wait().succeeds();
            second.wait()
        }
        #[cfg(unix)]
        Trouble::Signal => {
            let first = stalled();
            first.interrupt();
            sandbox.aws.release();
            first.wait();
            command().run()
        }
        #[cfg(unix)]
        Trouble::FailedWrites(folders) => {
            let set = |mode| {
                let paths = folders.iter().map(|folder| sandbox.path(folder));
                paths.filter(|path| path.exists()).for_each(|path| harness::set_mode(path, mode));
            };
            set(0o500);
            let output = command().unprivileged().run();
            set(0o700);
            output
        }
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The history that failed:\n{}", self.events.join("\n"));
        }
    }
}
