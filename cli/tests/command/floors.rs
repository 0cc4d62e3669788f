//! For each pass of LLVM 22, the share of the functions it changes in `floors/corpus.ll` that `thimble check` proves.
//! The share may rise, but must never fall below the one in `floors/floors.tsv`.

use std::fmt::{self, Display};
use std::fs;
use std::path::Path;

use crate::common::Scratch;

const INSTCOMBINE: &str = "instcombine<no-verify-fixpoint>";
/// What `-O2` has run by the time of its first range and threading passes.
const SIMPLIFIED: [&str; 3] = ["simplifycfg", INSTCOMBINE, "simplifycfg"];

/// Each row's name, its pass, and the passes that give that its input.
const ROWS: [(&str, &str, &[&str]); 13] = [
    ("jump-threading", "jump-threading", &SIMPLIFIED),
    ("correlated-propagation", "correlated-propagation", &SIMPLIFIED),
    ("simplifycfg", "simplifycfg", &["verify"]),
    ("instcombine-early", INSTCOMBINE, &["simplifycfg"]),
    ("instcombine-late", INSTCOMBINE, &["simplifycfg", INSTCOMBINE, "loop(loop-rotate)", "gvn", "jump-threading"]),
    ("instsimplify", "instsimplify", &["verify"]),
    ("reassociate", "reassociate", &SIMPLIFIED),
    ("gvn", "gvn", &SIMPLIFIED),
    ("early-cse", "early-cse", &["simplifycfg"]),
    ("sccp", "sccp", &["verify"]),
    ("adce", "adce", &["verify"]),
    ("loop-rotate", "loop-rotate", &SIMPLIFIED),
    ("licm", "loop-mssa(licm)", &["simplifycfg", "loop-simplify", "lcssa"]),
];

const HEADING: &str = "pass\tproved\tunknown\tthe unknown functions";

/// The verdicts on the functions that a pass changes.
struct Row {
    pass: String,
    proved: usize,
    unknown: Vec<String>,
}

impl Row {
    fn parse(line: &str) -> Self {
        let mut fields = line.split_whitespace().map(str::to_owned);
        let [pass, proved, count] = [(); 3].map(|()| fields.next().unwrap());
        let unknown: Vec<_> = fields.collect();
        assert_eq!(count.parse(), Ok(unknown.len()), "{line}");
        Self { pass, proved: proved.parse().unwrap(), unknown }
    }

    fn measure((name, pass, preparation): (&str, &str, &[&str])) -> Self {
        let scratch = Scratch::new(include_str!("../floors/corpus.ll"));
        scratch.run(0, &format!("opt-22 -S '-passes={}' in.ll -o before.ll", preparation.join(",")));
        scratch.run(0, &format!("opt-22 -S '-passes={pass}' before.ll -o after.ll"));
        let output = scratch.shell("thimble check before.ll after.ll --stats stats.json").output().unwrap();
        let [listing, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(matches!(output.status.code(), Some(0 | 3)), "{name} is refuted, or not judged:\n{listing}{errors}");
        let statistics = scratch.statistics();
        let with = |verdict: &str| -> Vec<String> {
            let functions = statistics["functions"].as_array().unwrap().iter();
            functions.filter(|it| it["verdict"] == verdict).map(|it| it["name"].as_str().unwrap().into()).collect()
        };
        Self { pass: name.into(), proved: with("proved").len(), unknown: with("unknown") }
    }

    fn changed(&self) -> usize {
        self.proved + self.unknown.len()
    }

    /// The count matters as well as the share, or a checker that treated changed functions as identical would pass.
    fn shortfall(&self, floor: &Self) -> Option<String> {
        let holds = self.proved >= floor.proved && self.proved * floor.changed() >= floor.proved * self.changed();
        let lost: Vec<_> = self.unknown.iter().filter(|name| !floor.unknown.contains(name)).collect();
        let [share, least] = [self, floor].map(|row| format!("{} of {}", row.proved, row.changed()));
        (!holds).then(|| format!("{}: {share} are proved, and the floor is {least}; lost: {lost:?}", self.pass))
    }
}

impl Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = format!("{}\t{}\t{}\t{}", self.pass, self.proved, self.unknown.len(), self.unknown.join(" "));
        out.write_str(line.trim_end())
    }
}

#[test]
fn no_pass_is_proved_less_often_than_its_floor() {
    let rows = ROWS.map(Row::measure);
    let measured = Path::new(env!("CARGO_TARGET_TMPDIR")).join("floors.tsv");
    fs::write(&measured, rows.iter().fold(format!("{HEADING}\n"), |table, row| format!("{table}{row}\n"))).unwrap();
    let advice = format!("The measured table is {}.", measured.display());

    let floors: Vec<_> = include_str!("../floors/floors.tsv").lines().skip(1).map(Row::parse).collect();
    assert!(floors.iter().map(|floor| &floor.pass).eq(rows.iter().map(|row| &row.pass)), "The passes differ. {advice}");
    assert!(floors.iter().all(|floor| floor.proved > 0), "a floor of nothing holds nothing");
    let shortfalls: Vec<_> = rows.iter().zip(&floors).filter_map(|(row, floor)| row.shortfall(floor)).collect();
    assert!(shortfalls.is_empty(), "\n{}\n{advice}", shortfalls.join("\n"));
}

#[test]
fn a_fall_in_number_or_share_names_what_was_lost() {
    let shortfall = |line| Row::parse(line).shortfall(&Row::parse("gvn 3 1 f"));
    assert_eq!(["gvn 3 1 f", "gvn 4 0", "gvn 3 1 g"].map(shortfall), [None, None, None]);
    assert_eq!(shortfall("gvn 2 2 f g").unwrap(), r#"gvn: 2 of 4 are proved, and the floor is 3 of 4; lost: ["g"]"#);
    assert!(shortfall("gvn 2 0").is_some() && shortfall("gvn 3 2 f g").is_some());
}
