//! Runs the commands that the README and the docs show.
//!
//! A page's `sh` blocks run line by line, in one folder. A line must exit with 0, unless its comment says
//! `exits with N`. In a `console` block, the lines after a `$` command must appear in its output. A block marked
//! `elsewhere` installs, builds, needs a cluster or runs for minutes, so it is not run: only its `thimble` commands are
//! parsed.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const THIMBLE: &str = env!("CARGO_BIN_EXE_thimble");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<PathBuf> {
    let parts = ["docs/tasks", "docs/reference", "docs/internals"].map(|part| fs::read_dir(root().join(part)).unwrap());
    let docs = parts.into_iter().flatten().map(|entry| entry.unwrap().path());
    docs.chain([root().join("docs/formats.md"), root().join("README.md")]).collect()
}

/// Each block's language and text.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap().replace("\\\n", "");
    let blocks = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(language, text)| (language.to_owned(), text.to_owned())).collect()
}

fn run(folder: &Path, line: &str) -> (Option<i32>, String) {
    let path = format!("{}:{}", Path::new(THIMBLE).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let Output { status, stdout, stderr } =
        Command::new("bash").args(["-c", line]).env("PATH", path).current_dir(folder).output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

/// Tells how many commands it ran.
fn run_page(page: &Path) -> usize {
    let (folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    symlink(root().join("examples"), folder.path().join("examples")).unwrap();
    for (language, text) in blocks(page) {
        let commands: Vec<_> = match &*language {
            "sh" => text.lines().map(|line| (line, "")).collect(),
            "console" => {
                text[2..].split("\n$ ").map(|session| session.split_once('\n').unwrap_or((session, ""))).collect()
            }
            _ => continue,
        };
        for (line, shown) in commands {
            let expected = line.split_once("exits with ").map_or(0, |(_, code)| code[..1].parse().unwrap());
            let (code, printed) = run(folder.path(), line);
            assert_eq!(code, Some(expected), "{}: {line}\n{printed}", page.display());
            assert!(shown.lines().all(|row| printed.contains(row)), "{}: {line}\n{printed}", page.display());
            count += 1;
        }
    }
    count
}

#[test]
fn the_commands_of_each_page_do_what_it_says() {
    let count: usize = std::thread::scope(|scope| {
        let pages = pages();
        let halves = pages.chunks(pages.len().div_ceil(2)).map(<[_]>::to_vec);
        let workers: Vec<_> =
            halves.map(|pages| scope.spawn(move || pages.iter().map(|page| run_page(page)).sum::<usize>())).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    assert!(count >= 40, "only {count} commands were found");
}

#[test]
fn the_other_commands_and_the_examples_of_each_help_have_flags_that_exist() {
    let help = |words: &str| run(&root(), &format!("thimble {words} --help")).1;
    let listed = help("");
    let names = listed.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    let helps: Vec<_> =
        names.filter(|&name| name != "help").map(|name| run(&root(), &format!("thimble help {name}")).1).collect();
    assert!(helps.len() > 10 && helps.iter().all(|text| text.contains("Examples:")), "{helps:?}");
    let unrun = pages().into_iter().flat_map(|page| blocks(&page)).filter(|(language, _)| language == "sh elsewhere");
    for text in unrun.map(|(_, text)| text).chain(helps) {
        for line in
            text.lines().map(str::trim).filter(|line| line.starts_with("thimble ") && !line.starts_with("thimble cc"))
        {
            // With `--help` last, the other arguments are parsed and nothing is done.
            let command = [" #", " | ", " -- "].iter().fold(line, |line, end| line.split(end).next().unwrap());
            let (code, printed) = run(&root(), &format!("{command} --help"));
            assert_eq!(code, Some(0), "{line}\n{printed}");
        }
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading.trim_start_matches('#').trim().to_lowercase().replace(['`', ',', ':', '.'], "").replace(' ', "-")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}
