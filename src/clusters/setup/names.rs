//! The names of the contexts that `setup` writes. They depend on the account, the cluster and the
//! role, and not on what else a person can see, so that a name means the same on every laptop.

use std::collections::HashMap;

use super::portal::Account;
use crate::clusters::alias::Alias;

pub const PLACEHOLDERS: [&str; 5] = ["cluster", "account", "account_name", "region", "role"];

/// What a context is for.
#[derive(Clone, Copy)]
pub struct NameParts<'a> {
    pub account_id: &'a str,
    /// From [`account_words`].
    pub account: &'a str,
    pub cluster: &'a str,
    pub region: &'a str,
    pub role: &'a str,
    /// Whether the account has a cluster of the same name in another region.
    pub needs_region: bool,
}

impl NameParts<'_> {
    /// `ACCOUNT/CLUSTER[.REGION]@ROLE`, and then longer names without end, in case that is taken.
    pub fn usual_names(self) -> impl Iterator<Item = String> + use<> {
        let whole = self.name(true, true, true);
        let shorter = [self.name(true, self.needs_region, true), whole.clone()];
        shorter.into_iter().chain((2..).map(move |number: u32| format!("{whole}-{number}")))
    }

    pub fn by_alias(self, alias: &Alias<5>) -> String {
        alias.fill([self.cluster, self.account_id, self.account, self.region, self.role])
    }

    fn name(self, account: bool, region: bool, role: bool) -> String {
        let parts = [
            (account, [self.account, "/"]),
            (true, [self.cluster, ""]),
            (region, [".", self.region]),
            (role, ["@", self.role]),
        ];
        parts.into_iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, text)| text).collect()
    }
}

/// Free text as one word that needs no quotes in a shell: `R&D (EU)` becomes `R-D-EU`.
fn word(text: &str) -> String {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'));
    pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-")
}

/// A word for each account, by its ID. Names that are alike get the ID as well.
pub fn account_words(accounts: &[Account]) -> HashMap<&str, String> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for account in accounts {
        *uses.entry(word(&account.name).to_lowercase()).or_default() += 1;
    }
    let word_for = |Account { id, name }: &Account| match word(name) {
        plain if !plain.is_empty() && uses[&plain.to_lowercase()] == 1 => plain,
        _ => word(&format!("{name} {id}")),
    };
    accounts.iter().map(|account| (account.id.as_str(), word_for(account))).collect()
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
            parts.usual_names().take(3).collect::<Vec<_>>(),
            ["shop/web@Admin", "shop/web.eu-west-1@Admin", "shop/web.eu-west-1@Admin-2"]
        );
        let namesake = NameParts { needs_region: true, ..parts };
        assert_eq!(namesake.usual_names().next().unwrap(), "shop/web.eu-west-1@Admin");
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
