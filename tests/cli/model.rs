//! Random histories of sign-ins, clock moves, faults, signals and requests. Every token served must
//! belong to the identity configured at that moment and live as long as it claims, and a sign-in
//! that can be renewed must never be lost.
//!
//! `MODEL_SEEDS=100..200 cargo test --test cli model` tries other histories.

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use harness::time::{MINUTE, wait_for};
use harness::{Command, Fault, Output, Role, Sandbox, Service};

use crate::sources::{SignedIn, Source};
use crate::support::*;

const STEPS: usize = 120;
const VIEWER: &str = "arn:aws:iam::111122223333:role/viewer";

/// The shortest-lived thing that a sign-in leaves lasts an hour.
const SIGN_IN_LASTS: i64 = 40 * MINUTE;

/// Half of the histories keep to these, which have the most to lose.
const ON_A_LAPTOP: &[Source] = &[
    Source::IdentityCenter,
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

#[test]
fn every_token_is_the_right_identitys_and_lives_as_long_as_it_claims() {
    let range = std::env::var("MODEL_SEEDS").unwrap_or("0..8".into());
    let (first, end) = range.split_once("..").expect("MODEL_SEEDS=FIRST..END");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    for seeds in seeds.chunks(8) {
        each_in_parallel(seeds, |&seed| {
            let mut history = History::new(seed);
            (0..STEPS).for_each(|_| history.step());
            assert!(history.tokens > STEPS / 5, "only {} tokens were checked", history.tokens);
        });
    }
}

struct History {
    random: Rng,
    sandbox: Sandbox,
    sources: &'static [Source],
    source: Source,
    /// Whether the cache may hold the only live refresh token.
    needs_the_cache: bool,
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
            needs_the_cache: false,
            sandbox,
            events: Vec::new(),
            tokens: 0,
        }
    }

    fn step(&mut self) {
        match self.random.u8(..100) {
            0..8 => {
                self.source = self.pick(self.sources);
                self.sign_in();
            }
            8..12 => self.sign_in(),
            12..36 => self.let_time_pass(),
            36..40 => self.damage_an_entry(),
            40..42 => self.request(Trouble::Sts(Fault::Unavailable)),
            42..46 => self.request(Trouble::Sts(Fault::Refuse(403, "AccessDenied", "Denied"))),
            46..54 => self.request(Trouble::SlowReply),
            #[cfg(unix)]
            54..62 => self.request(Trouble::Signal),
            #[cfg(unix)]
            62..68 => {
                self.needs_the_cache = true;
                self.request(Trouble::FailedWrites(&[".aws/sso/cache", ".aws/login/cache"]));
            }
            #[cfg(unix)]
            68..71 if !self.needs_the_cache => {
                self.request(Trouble::FailedWrites(&[".cache", ".cache/eks-token"]))
            }
            _ => self.request(Trouble::None),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn sign_in(&mut self) {
        // A swapped instance role or service account cannot be seen, so the model leaves those alone.
        let person = if matches!(self.source, Source::Instance | Source::Google) {
            "node"
        } else {
            self.pick(&["alice", "bobby", "carol"])
        };
        self.events.push(format!("{person} signs in with {:?}", self.source));
        self.identity = self.source.sign_in(&self.sandbox, person);
        self.signed_in_at = self.sandbox.aws.now();
        self.needs_the_cache = false;
    }

    fn let_time_pass(&mut self) {
        let seconds =
            self.pick(&[1, 1, 2, 4, 7, 8, 13, 15, 70]) * MINUTE + self.random.i64(-30..30);
        self.events.push(format!("{seconds} s pass"));
        self.sandbox.advance(seconds);
        let renews = matches!(self.source, Source::IdentityCenter | Source::ConsoleLogin);
        if !renews && self.sandbox.aws.now() > self.signed_in_at + SIGN_IN_LASTS {
            self.sign_in();
        }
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
            if self.needs_the_cache { "" } else { "--no-cache" },
        ]);
        let hops: String = roles.iter().map(|role| format!(" --role-arn {role}")).collect();
        let line = format!("get --cluster-name {cluster} {}{hops} {extra}", self.identity.options);
        self.events.push(format!("{line} ({trouble:?})"));

        let Self { sandbox, identity, .. } = self;
        let started = sandbox.local_now();
        let output = run(sandbox, || sandbox.eks_token(&line).exec_info(false), &trouble);
        match (&trouble, output.code) {
            (Trouble::Sts(Fault::Unavailable), Some(NETWORK))
            | (Trouble::Sts(Fault::Refuse(..)), Some(REFUSED)) => return,
            _ => output.is_quiet(),
        };

        let promised = if matches!(trouble, Trouble::Sts(_)) { 0 } else { 5 * MINUTE };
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
