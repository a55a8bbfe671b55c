//! Which access portal to sign in to: from the arguments, the AWS config file, or the person.

use std::time::Duration;

use url::Url;

use crate::clusters::phrases::one_of;
use crate::error::{Error, Result};
use crate::identity::{Options, Portal, is_same_portal};
use crate::system::Env;
use crate::system::terminal::{self, Terminal};
use crate::system::text::{self, printable};
use crate::token::host::is_region;

const PATIENCE: Duration = Duration::from_secs(600);
const WHERE_IT_IS: &str = "Your AWS access portal shows it under \"Access keys\".";

/// The identity options that name the portal, as entries are to have them.
pub fn options(start_url: Option<String>, region: Option<String>, env: &Env) -> Result<Options> {
    let configured = Portal::all_configured(env)?;
    let region = region.as_deref().map(checked_region).transpose()?;
    let mut known: Vec<_> = configured.iter().map(|portal| portal.start_url.as_str()).collect();
    known.sort_unstable();
    known.dedup_by(|a, b| is_same_portal(a, b));
    let start_url = match (start_url, &known[..]) {
        (Some(url), _) => checked_url(&url)?,
        (None, [only]) => (*only).to_owned(),
        (None, known) => ask_for_url(known)?,
    };

    let sessions: Vec<_> =
        configured.iter().filter(|it| is_same_portal(&it.start_url, &start_url)).collect();
    let region = match (region, sessions.first()) {
        (Some(region), _) => region,
        (None, Some(session)) => session.region.clone(),
        (None, None) => ask_for_region()?,
    };
    let mut sessions = sessions.into_iter().filter(|session| session.region == region);
    Ok(match (sessions.next(), sessions.next()) {
        (Some(only), None) => Options { sso_session: only.session.clone(), ..Options::default() },
        // Several sections for one portal are there to keep people apart, so none of them is taken.
        _ => Options {
            sso_start_url: Some(start_url),
            sso_region: Some(region),
            ..Options::default()
        },
    })
}

fn ask_for_url(known: &[&str]) -> Result<String> {
    let hint = match known {
        [] => "It looks like https://COMPANY.awsapps.com/start, and is in your invitation to AWS."
            .into(),
        _ => format!("Your AWS config file has {}.", one_of(known)),
    };
    ask(
        "Start URL",
        &format!("What is the address of your AWS access portal?\n{hint}"),
        checked_url,
    )
    .ok_or_else(|| {
        Error::config("setup needs the start URL of your AWS access portal")
            .remedy(format!("Run: eks-token setup START_URL --sso-region REGION\n{hint}"))
    })
}

fn ask_for_region() -> Result<String> {
    let question = format!("In which region is your IAM Identity Center?\n{WHERE_IT_IS}");
    ask("Region", &question, checked_region).ok_or_else(|| {
        Error::config("setup needs the region of your IAM Identity Center")
            .remedy(format!("Pass --sso-region REGION. {WHERE_IT_IS}"))
    })
}

/// Asks until the answer passes `check`. `None` if nobody is there, or they give up.
fn ask(label: &str, question: &str, check: fn(&str) -> Result<String>) -> Option<String> {
    let terminal = Terminal::open().ok().filter(|_| terminal::stderr_is_terminal())?;
    let say =
        |text: &str| text.lines().for_each(|line| terminal.say(&format!("{}\n", printable(line))));
    say(question);
    loop {
        match check(&terminal.ask(&format!("{label}: "), PATIENCE, || true)?) {
            Ok(answer) => return Some(answer),
            Err(error) => say(&error.advice().unwrap_or_default().to_string()),
        }
    }
}

/// Without what the portal's page adds to its address, so that every copy of it shares one sign-in.
fn checked_url(text: &str) -> Result<String> {
    let text = text::unquote(text);
    let is_bare_host = !text.contains("://") && text.contains('.');
    let url = Url::parse(&if is_bare_host { format!("https://{text}") } else { text.into() });
    let is_usable = |url: &Url| {
        url.scheme() == "https" && url.username().is_empty() && url.password().is_none()
    };
    let url = url.ok().filter(is_usable).ok_or_else(|| {
        Error::usage("that is not a start URL")
            .remedy("Use an address such as https://acme.awsapps.com/start.")
    })?;
    let is_company = url.host_str().is_some_and(|host| host.ends_with(".awsapps.com"));
    let path = match url.path().trim_end_matches('/') {
        "" if is_company => "/start",
        path => path,
    };
    Ok(format!("{}{path}", crate::aws::origin(&url)))
}

fn checked_region(text: &str) -> Result<String> {
    Some(text::unquote(text).to_lowercase()).filter(|name| is_region(name)).ok_or_else(|| {
        Error::usage(format!("--sso-region is not a region: {text:.80?}"))
            .remedy("Use a name such as eu-west-1.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_url_is_the_same_however_it_was_copied() {
        for text in [
            "https://acme.awsapps.com/start",
            " \"https://ACME.awsapps.com/start/#/?tab=accounts\"\n",
            "acme.awsapps.com/start#",
            "https://acme.awsapps.com",
        ] {
            assert_eq!(checked_url(text).unwrap(), "https://acme.awsapps.com/start", "{text}");
        }
        for text in ["acme", "", "http://acme.awsapps.com/start", "robin@acme.example"] {
            assert!(checked_url(text).is_err(), "{text}");
        }
    }
}
