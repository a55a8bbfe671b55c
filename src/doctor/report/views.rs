//! The three text formats of a report: the short one, the full one for `--verbose`, and the
//! overview of many contexts for `--all`.

use super::finding::{Finding, Line, Status};
use super::page::{Page, Style};
use super::results::{CHECKS, Report};
use crate::system::text::printable;

/// The length to which the short report is trimmed, where possible, if it has only one problem.
const MAX_LINES: usize = 12;
/// The most context names that a heading in the overview lists. More are only counted, since each
/// already has its own row in the table above.
const MAX_NAMES: usize = 3;

/// Renders the default report: the verdict, the fix for the worst problem, any other problems, and
/// one line for all the steps that passed.
pub fn short(report: &Report, style: &Style) -> String {
    let concerns = report.concerns();
    let mut fix: Vec<_> =
        concerns.iter().take(1).flat_map(|(_, it)| brief_fix(it)).cloned().collect();
    let mut is_trimmed = false;
    loop {
        let more = is_trimmed.then(|| Line::Prose("--verbose says more.".into()));
        let text = short_with_fix(report, &[&fix[..], more.as_slice()].concat(), style);
        // Trimming removes sentences from the end of the fix. It keeps the first sentence, and any
        // sentence that introduces a command.
        let is_removable = |&at: &usize| {
            matches!(fix[at], Line::Prose(_)) && !matches!(fix.get(at + 1), Some(Line::Paste(_)))
        };
        match (1..fix.len()).rfind(is_removable) {
            Some(at) if concerns.len() == 1 && text.lines().count() > MAX_LINES => {
                drop(fix.remove(at))
            }
            _ => return text,
        }
        is_trimmed = true;
    }
}

fn short_with_fix(report: &Report, fix: &[Line], style: &Style) -> String {
    let mut page = Page::new(style);
    let concerns = report.concerns();
    let success = report.success.as_ref().filter(|_| report.passes());
    if let Some(success) = success {
        page.marked(0, success.status, &success.message);
        page.fix(2, &success.fix);
        page.blank_line();
    }
    if let Some(((_, first), others)) = concerns.split_first() {
        page.marked(0, first.status, &first.message);
        page.blank_line();
        if !fix.is_empty() {
            page.fix(2, fix);
            page.blank_line();
        }
        others.iter().for_each(|(_, other)| page.marked(2, other.status, &other.message));
    }

    // A failing report hides warnings that are symptoms, so they must not keep their step from
    // being listed as passed.
    let affects_status =
        |it: &&Finding| !(it.is_symptom && it.status == Status::Warning) || report.passes();
    let status_of = |step| {
        let findings = report.of_step(step);
        findings
            .iter()
            .copied()
            .find(affects_status)
            .or(findings.first().copied())
            .map(|it| it.status)
    };
    let titles = |status| -> Vec<_> {
        let steps = CHECKS.iter().filter(|(step, ..)| status_of(*step) == status);
        steps.map(|(.., title)| *title).collect()
    };
    match titles(Some(Status::Ok)) {
        passed if passed.is_empty() => {}
        passed if passed.len() == CHECKS.len() => {
            page.prose(2, "Every check passed. To list them, pass --verbose.");
        }
        passed => page.marked(2, Status::Ok, &passed.join(", ")),
    }
    match titles(None) {
        unchecked if unchecked.is_empty() => {}
        unchecked if unchecked.len() <= 4 => {
            page.prose(2, &format!("Not checked: {}.", unchecked.join(", ")))
        }
        unchecked => page.prose(2, &format!("Not checked: the {} other steps.", unchecked.len())),
    }
    page.text
}

/// Renders the `--verbose` report: the verdict, and then every finding with its whole fix.
pub fn full(report: &Report, style: &Style) -> String {
    let mut page = Page::new(style);
    let success = report.success.as_ref().filter(|_| report.passes());
    if let Some(verdict) = success.or(report.concerns().first().map(|(_, finding)| *finding)) {
        page.marked(0, verdict.status, &verdict.message);
        page.fix(2, success.iter().flat_map(|success| &success.fix));
        page.blank_line();
    }
    let mut unchecked = Vec::new();
    for (step, _, title) in CHECKS {
        let findings = report.of_step(step);
        let Some(worst) = findings.first() else {
            unchecked.push(title);
            continue;
        };
        page.marked(2, worst.status, title);
        for finding in findings {
            page.prose(6, &finding.message);
            page.fix(6, finding.fix.iter().filter(|_| !finding.is_symptom || report.passes()));
        }
    }
    if !unchecked.is_empty() {
        page.prose(2, &format!("Not checked: {}.", unchecked.join(", ")));
    }
    page.text
}

/// Renders the `--all` report: a row for each context, and then each distinct problem once. With
/// `is_verbose`, each context's full report follows the rows instead.
pub fn overview(reports: &[(&str, Report)], is_verbose: bool, style: &Style) -> String {
    let mut page = Page::new(style);
    if reports.is_empty() {
        page.marked(0, Status::Fault, "The kubeconfig has no context for EKS.");
        page.blank_line();
        page.prose(2, "To add your clusters, run `eks-token setup` or `eks-token kubeconfig add`.");
        return page.text;
    }
    let rows: Vec<_> = reports.iter().map(|(name, report)| ContextRow::of(name, report)).collect();
    let count = |status| rows.iter().filter(|row| row.status == status).count();
    let worst = rows.iter().map(|row| row.status).max().unwrap_or(Status::Ok);
    page.marked(0, worst, &summary(rows.len(), count(Status::Ok), count(Status::Unchecked)));
    page.blank_line();
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or_default();
    rows.iter().for_each(|row| page.row(row.status, &row.name, width, &row.note));
    if is_verbose {
        let each =
            |(name, report): &(&str, _)| format!("\n{}\n{}", printable(name), full(report, style));
        return page.text + &reports.iter().map(each).collect::<String>();
    }

    let mut heading = String::new();
    for cause in CommonCause::causes(reports) {
        let names = match &cause.contexts[..] {
            all if all.len() == reports.len() && all.len() > 1 => "every context".to_owned(),
            few if few.len() <= MAX_NAMES => few.join(", "),
            many => format!("{} and {} more", many[0], many.len() - 1),
        };
        page.blank_line();
        if names != heading {
            page.prose(0, &format!("For {}:", printable(&names)));
            heading = names;
        }
        page.marked(2, cause.first.status, &cause.first.message);
        page.fix(4, cause.fix);
    }
    page.text
}

fn summary(total: usize, working: usize, unchecked: usize) -> String {
    let summary = match (total, working) {
        (1, 1) => "Your one EKS context works".to_owned(),
        _ if working == total => format!("All {total} EKS contexts work"),
        (1, _) if unchecked == 1 => return "Your one EKS context could not be checked.".into(),
        (1, _) => "Your one EKS context does not work".to_owned(),
        (_, 1) => format!("1 of {total} EKS contexts works"),
        _ => format!("{working} of {total} EKS contexts work"),
    };
    match unchecked {
        0 => summary + ".",
        _ => format!("{summary}, and {unchecked} could not be checked."),
    }
}

fn brief_fix(finding: &Finding) -> impl Iterator<Item = &Line> {
    finding.fix.iter().filter(|line| !matches!(line, Line::Detail(_)))
}

struct ContextRow {
    name: String,
    status: Status,
    /// The title of the step with the worst problem, in parentheses. It is empty if there is no
    /// such step.
    note: String,
}

impl ContextRow {
    fn of(name: &str, report: &Report) -> Self {
        let (status, note) = match report.concerns().first() {
            _ if report.passes() => (Status::Ok, String::new()),
            Some((step, finding)) => (finding.status, format!("({})", step.title())),
            None => (Status::Unchecked, String::new()),
        };
        Self { name: printable(name).into_owned(), status, note }
    }
}

/// A problem, with all the contexts that have it. Findings are grouped by their message.
struct CommonCause<'a> {
    first: &'a Finding,
    contexts: Vec<&'a str>,
    fix: Vec<&'a Line>,
}

impl<'a> CommonCause<'a> {
    fn causes(reports: &'a [(&'a str, Report)]) -> Vec<Self> {
        let mut causes = Vec::<Self>::new();
        for (name, report) in reports {
            for (_, finding) in report.concerns() {
                match causes.iter_mut().find(|cause| cause.first.message == finding.message) {
                    Some(cause) => cause.join(name, finding),
                    None => causes.push(Self {
                        first: finding,
                        contexts: vec![name],
                        fix: brief_fix(finding).collect(),
                    }),
                }
            }
        }
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.first.status));
        causes
    }

    fn join(&mut self, context: &'a str, finding: &'a Finding) {
        self.contexts.push(context);
        for line in brief_fix(finding).filter(|_| !finding.has_common_fix) {
            if !self.fix.contains(&line) {
                self.fix.push(line);
            }
        }
    }
}
