//! Builds the names of the contexts that `setup` writes. A name depends on the account, the cluster
//! and the role, and not on what else the user can see, so it means the same on every team member's
//! machine.

use std::collections::HashMap;

use url::Url;

use super::portal::Account;
use crate::auth::identity::is_same_portal;
use crate::clusters::alias::Alias;

pub const PLACEHOLDERS: [&str; 5] = ["cluster", "account", "account_name", "region", "role"];

/// The values that a context's name is built from.
#[derive(Clone, Copy)]
pub struct NameParts<'a> {
    pub account_id: &'a str,
    /// The account's name as a single word, from [`account_words`].
    pub account: &'a str,
    pub cluster: &'a str,
    pub region: &'a str,
    pub role: &'a str,
    /// Whether the account has a cluster of the same name in another region.
    pub needs_region: bool,
}

impl NameParts<'_> {
    /// Returns the candidate names, best first. An alias produces exactly one. Without an alias the
    /// sequence is endless: `ACCOUNT/CLUSTER[.REGION]@ROLE`, then that name with the region, then
    /// with `-2`, `-3` and so on appended.
    pub fn names(self, alias: Option<&Alias<5>>) -> Box<dyn Iterator<Item = String>> {
        let Self { account_id, account, cluster, region, role, needs_region } = self;
        if let Some(alias) = alias {
            return Box::new(
                [alias.fill([cluster, account_id, account, region, role])].into_iter(),
            );
        }
        let whole = self.name(true);
        let shorter = [self.name(needs_region), whole.clone()];
        Box::new(
            shorter.into_iter().chain((2..).map(move |number: u32| format!("{whole}-{number}"))),
        )
    }

    /// Builds `ACCOUNT/CLUSTER@ROLE`, or with the region `ACCOUNT/CLUSTER.REGION@ROLE`.
    fn name(self, has_region: bool) -> String {
        let Self { account, cluster, region, role, .. } = self;
        match has_region {
            true => format!("{account}/{cluster}.{region}@{role}"),
            false => format!("{account}/{cluster}@{role}"),
        }
    }
}

/// The names that are in use, each with the start URL of its access portal if `setup` gave it.
#[derive(Default)]
pub struct TakenNames(HashMap<String, Option<String>>);

impl TakenNames {
    pub fn insert(&mut self, name: &str, start_url: Option<&str>) {
        self.0.insert(name.into(), start_url.map(Into::into));
    }

    /// Takes the first free one of `candidates`. If the very first belongs to another access portal,
    /// it is tried with this portal's name before it.
    pub fn take(
        &mut self,
        mut candidates: impl Iterator<Item = String>,
        start_url: &str,
    ) -> Option<String> {
        let first = candidates.next()?;
        let holder = self.0.get(&first).and_then(Option::as_deref);
        let with_portal = holder
            .filter(|it| !is_same_portal(it, start_url))
            .map(|_| format!("{}/{first}", portal_word(start_url)));
        let name = [first]
            .into_iter()
            .chain(with_portal)
            .chain(candidates)
            .find(|name| !self.0.contains_key(name))?;
        self.insert(&name, Some(start_url));
        Some(name)
    }
}

/// Returns `acme` for `https://acme.awsapps.com/start`.
fn portal_word(start_url: &str) -> String {
    let host = Url::parse(start_url).ok().and_then(|url| url.host_str().map(String::from));
    word(host.as_deref().and_then(|host| host.split('.').next()).unwrap_or(start_url))
}

/// Returns the name of the profile for a role. It has only characters that every AWS SDK can find a
/// profile by, and that the AWS CLI can read in any Windows code page.
pub fn of_profile(account_word: &str, account_id: &str, role: &str) -> String {
    let account = if account_word.is_ascii() { account_word } else { account_id };
    let role = role.replace(|c: char| !c.is_ascii_alphanumeric() && !"_@+.%:-".contains(c), "-");
    format!("{account}/{role}")
}

/// Turns free text into one word that needs no quotes in a shell: `R&D (EU)` becomes `R-D-EU`.
pub fn word(text: &str) -> String {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'));
    pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-")
}

/// Returns every spelling of an account that a pattern may match. These include the ID as the AWS
/// console shows it (1111-2222-3333), and the ID without leading zeros, which are lost when a
/// program treats it as a number.
pub fn of_account(Account { id, name }: &Account) -> Vec<String> {
    let grouped: Vec<_> = id.as_bytes().chunks(4).map(String::from_utf8_lossy).collect();
    vec![
        name.trim().into(),
        word(name),
        id.clone(),
        grouped.join("-"),
        id.trim_start_matches('0').into(),
    ]
}

/// Returns every spelling of an account that a rule may match, given its word from
/// [`account_words`].
pub fn spellings(account: &Account, word: &str) -> Vec<String> {
    of_account(account).into_iter().chain([word.into()]).collect()
}

/// Maps each account ID to the word that stands for the account in names. If two accounts would get
/// the same word, ignoring case, their IDs are appended.
pub fn account_words(accounts: &[Account]) -> HashMap<String, String> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for account in accounts {
        *uses.entry(word(&account.name).to_lowercase()).or_default() += 1;
    }
    let word_for = |Account { id, name }: &Account| match word(name) {
        plain if !plain.is_empty() && uses[&plain.to_lowercase()] == 1 => plain,
        _ => word(&format!("{name} {id}")),
    };
    accounts.iter().map(|account| (account.id.clone(), word_for(account))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_region_only_if_it_must() {
        let [account_id, account, cluster, region, role] =
            ["1", "shop", "web", "eu-west-1", "Admin"];
        let parts = NameParts { account_id, account, cluster, region, role, needs_region: false };
        assert_eq!(
            parts.names(None).take(3).collect::<Vec<_>>(),
            ["shop/web@Admin", "shop/web.eu-west-1@Admin", "shop/web.eu-west-1@Admin-2"]
        );
        let namesake = NameParts { needs_region: true, ..parts };
        assert_eq!(namesake.names(None).next().unwrap(), "shop/web.eu-west-1@Admin");
    }

    #[test]
    fn accounts_that_are_alike_get_different_words() {
        let names = ["R&D (EU)", "Prod", "prod ", "--", "東京\x1b[2J"];
        let accounts: Vec<_> = (names.iter().zip(1..))
            .map(|(&name, id)| Account { id: format!("{id}"), name: name.into() })
            .collect();
        let words = account_words(&accounts);
        let in_order: Vec<_> = accounts.iter().map(|account| &words[&*account.id]).collect();
        assert_eq!(in_order, ["R-D-EU", "Prod-2", "prod-3", "4", "東京-2J"]);
    }
}
