//! Random histories of sign-ins, clock moves, faults and requests. Every token served must belong
//! to the identity configured at that moment, and live as long as it claims.
//!
//! `MODEL_SEEDS=100..200 cargo test --test cli model` tries other histories.

use std::fs;

use fastrand::Rng;
use harness::time::MINUTE;
use harness::{Fault, Role, Sandbox, Service};

use crate::sources::{SignedIn, Source};
use crate::support::*;

const STEPS: usize = 120;
const VIEWER: &str = "arn:aws:iam::111122223333:role/viewer";

/// The shortest-lived thing that a sign-in leaves lasts an hour.
const SIGN_IN_LASTS: i64 = 40 * MINUTE;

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
    source: Source,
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
        let source = Source::EnvironmentKeys;
        Self {
            random: Rng::with_seed(seed),
            identity: source.sign_in(&sandbox, "alice"),
            signed_in_at: sandbox.aws.now(),
            source,
            sandbox,
            events: Vec::new(),
            tokens: 0,
        }
    }

    fn step(&mut self) {
        match self.random.u8(..100) {
            0..8 => {
                self.source = self.pick(Source::ALL);
                self.sign_in();
            }
            8..16 => self.sign_in(),
            16..36 => self.let_time_pass(),
            36..40 => self.damage_an_entry(),
            40..42 => self.request(Some(Fault::Unavailable)),
            42..46 => self.request(Some(Fault::Refuse(403, "AccessDenied", "Denied"))),
            _ => self.request(None),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn sign_in(&mut self) {
        // A swapped instance role cannot be seen, so the model leaves that one alone.
        let person = if self.source == Source::Instance {
            "node"
        } else {
            self.pick(&["alice", "bobby", "carol"])
        };
        self.events.push(format!("{person} signs in with {:?}", self.source));
        self.identity = self.source.sign_in(&self.sandbox, person);
        self.signed_in_at = self.sandbox.aws.now();
    }

    fn let_time_pass(&mut self) {
        let seconds =
            self.pick(&[1, 1, 2, 4, 7, 8, 13, 15, 70]) * MINUTE + self.random.i64(-30..30);
        self.events.push(format!("{seconds} s pass"));
        self.sandbox.advance(seconds);
        if self.sandbox.aws.now() > self.signed_in_at + SIGN_IN_LASTS {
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

    fn request(&mut self, fault: Option<Fault>) {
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
        self.events.push(format!("{line} (STS: {fault:?})"));

        let Self { sandbox, identity, .. } = self;
        if let Some(fault) = &fault {
            sandbox.aws.fail(Service::Sts, fault.clone());
        }
        let started = sandbox.local_now();
        let output = sandbox.eks_token(&line).exec_info(false).run();
        sandbox.aws.heal();
        match (&fault, output.code) {
            (Some(Fault::Unavailable), Some(NETWORK))
            | (Some(Fault::Refuse(..)), Some(REFUSED)) => return,
            _ => output.is_quiet(),
        };

        let promised = if fault.is_some() { 0 } else { 5 * MINUTE };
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

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The history that failed:\n{}", self.events.join("\n"));
        }
    }
}
