//! The names of the contexts that `setup` writes: the cluster's name, and only as much more as it
//! takes to tell them apart.

use std::collections::HashMap;

use crate::discovery::Account;

/// What a context is for. `account` is from [`account_words`].
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub account: &'a str,
    pub cluster: &'a str,
    pub region: &'a str,
    pub role: &'a str,
}

impl Subject<'_> {
    /// Names in the form `[ACCOUNT/]CLUSTER[.REGION][@ROLE]`, without end, for the caller to take the
    /// first that is free. The shortest has the parts in which this differs from a namesake in `all`.
    pub fn names(self, all: &[Self]) -> impl Iterator<Item = String> + use<> {
        let namesakes = || all.iter().filter(|other| other.cluster == self.cluster);
        let in_account = || namesakes().filter(|other| other.account == self.account);
        let account = namesakes().any(|other| other.account != self.account);
        let region = in_account().any(|other| other.region != self.region);
        let role = in_account().any(|other| other.region == self.region && other.role != self.role);

        let whole = self.name(true, true, true);
        let shorter = [
            self.name(account, region, role),
            self.name(true, region, role),
            self.name(true, region, true),
            whole.clone(),
        ];
        shorter.into_iter().chain((2..).map(move |number: u32| format!("{whole}-{number}")))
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
    fn a_name_has_only_the_parts_that_tell_it_from_its_namesakes() {
        let cases = [
            (["shop", "web", "eu-west-1", "Admin"], "web"),
            (["shop", "api", "eu-west-1", "Admin"], "api@Admin"),
            (["shop", "api", "eu-west-1", "View"], "api@View"),
            (["shop", "main", "eu-west-1", "Admin"], "shop/main"),
            (["data", "main", "eu-west-1", "Admin"], "data/main.eu-west-1"),
            (["data", "main", "us-east-1", "Admin"], "data/main.us-east-1"),
        ];
        let all = cases.map(|([account, cluster, region, role], _)| Subject {
            account,
            cluster,
            region,
            role,
        });
        assert_eq!(all.map(|it| it.names(&all).next().unwrap()), cases.map(|(_, want)| want));
        assert_eq!(
            all[0].names(&all).skip(1).take(4).collect::<Vec<_>>(),
            [
                "shop/web",
                "shop/web@Admin",
                "shop/web.eu-west-1@Admin",
                "shop/web.eu-west-1@Admin-2"
            ]
        );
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
