//! Tests another compiler's forward transfer functions. This proves nothing.
//!
//! Every arc (wrapped interval) is tried at 1 to 4 bits. At 8 bits the arcs are sampled, and above that their members
//! are sampled too.

use std::fmt;

use thimble_range::forward_by_kernels;
use thimble_word::{MachineWord, Operator};

use crate::arc::Arc;
use crate::measure::size;
use crate::protocol::{self, Answer, GREETING};
use crate::signature::{Members, Results, Signature};
use crate::suite::{Cases, Input, members};
use crate::{Key, Random, Suite, Totals};

const EXHAUSTIVE_WIDTHS: [u32; 4] = [1, 2, 3, 4];
const SAMPLED_WIDTHS: [u32; 6] = [8, 16, 32, 33, 64, 128];

/// How many questions are sent ahead of their answers.
const BATCH: usize = 2048;

/// Something that answers each line with one line.
pub trait Peer {
    /// Hands over `lines`, each with its newline. It must not wait for them to be read.
    fn send(&mut self, lines: String);

    /// The next answer, or what the peer did instead, such as `exited`.
    fn receive(&mut self) -> Result<String, String>;
}

/// A peer that died, hung or answered nonsense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the command {problem}, when given this line:\n{line}")]
#[non_exhaustive]
pub struct Broken {
    /// What it did.
    pub problem: String,
    /// The first line that got no proper answer.
    pub line: String,
}

/// An answer that misses a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Escape {
    /// The line that was sent, with the operands' ranges.
    pub question: String,
    /// The line that came back.
    pub answer: String,
    /// Members of those ranges.
    pub operands: Vec<MachineWord>,
    /// What the machine computes from them, which is not in the answer.
    pub result: MachineWord,
}

impl fmt::Display for Escape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { question, answer, operands, result } = self;
        let operands: Vec<_> = operands.iter().map(|operand| format!("{operand:?}")).collect();
        write!(out, "  asked     {question}\n  answered  {answer}\n")?;
        write!(out, "  but the result for {} is {result:?}", operands.join(", "))
    }
}

/// What testing one operator showed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many questions were answered.
    pub cases: u64,
    /// The widths at which all were.
    pub widths: Vec<u32>,
    /// The first unsound answer. Widths ascend, and testing stops there.
    pub escape: Option<Escape>,
    /// The peer's precision.
    pub rows: Vec<(Key, Totals)>,
    /// Thimble's, on the same cases.
    pub own_rows: Vec<(Key, Totals)>,
}

/// Checks that `peer` speaks this version of the protocol. It comes before any [`test()`].
pub fn greet(peer: &mut impl Peer) -> Result<(), Broken> {
    peer.send(format!("{GREETING}\n"));
    receive(peer, GREETING, |answer| (answer.trim() == GREETING).then_some(())).map(drop)
}

/// Tests the transfer function of `peer` for `operator`.
pub fn test(peer: &mut impl Peer, operator: Operator) -> Result<Report, Broken> {
    let mut report = Report::default();
    for width in EXHAUSTIVE_WIDTHS.into_iter().chain(SAMPLED_WIDTHS) {
        let Some(signature) = Signature::of(operator, width) else { continue };
        let mut judge = Judge::new(&signature, width);
        let is_complete = judge.interrogate(peer)?;
        report.cases += judge.cases;
        if judge.escape.is_some() {
            return Ok(Report { escape: judge.escape, cases: report.cases, ..Report::default() });
        }
        if is_complete {
            report.widths.push(width);
            let key = judge.suite.map(|suite| Key::new(operator, Key::FORWARD, suite));
            report.rows.extend(key.clone().map(|key| (key, judge.totals)));
            report.own_rows.extend(key.map(|key| (key, judge.own_totals)));
        }
    }
    Ok(report)
}

/// The answer to `line`, as text and as `parse` reads it.
fn receive<T>(peer: &mut impl Peer, line: &str, parse: impl Fn(&str) -> Option<T>) -> Result<(String, T), Broken> {
    let broken = |problem| Broken { problem, line: line.to_owned() };
    let text = peer.receive().map_err(broken)?;
    let nonsense = || broken(format!("answered {:?}", text.chars().take(200).collect::<String>()));
    parse(&text).ok_or_else(nonsense).map(|answer| (text, answer))
}

/// Weighs the answers for one operator at one width.
struct Judge<'a> {
    signature: &'a Signature,
    width: u32,
    /// The suite that has the same cases.
    suite: Option<Suite>,
    /// Present if the operands are narrow enough to try every member.
    results: Option<Results>,
    random: Random,
    cases: u64,
    totals: Totals,
    own_totals: Totals,
    escape: Option<Escape>,
}

/// An operand, with all of its members if they are few enough.
type Candidate = (Arc, Option<Input>);

impl<'a> Judge<'a> {
    fn new(signature: &'a Signature, width: u32) -> Self {
        let has_cases = |suite: &Suite| {
            suite.signature(signature.operator).is_some_and(|own| own.operand_widths == signature.operand_widths)
        };
        let suite = [Suite::Arcs4, Suite::Arcs8].into_iter().find(has_cases);
        let results = (suite.is_some() || EXHAUSTIVE_WIDTHS.contains(&width)).then(|| Results::new(signature));
        let (totals, own_totals) = Default::default();
        Self { signature, width, suite, results, random: Random::new(3), cases: 0, totals, own_totals, escape: None }
    }

    /// Asks until an answer is unsound or `unsupported`. Tells whether all cases were answered.
    fn interrogate(&mut self, peer: &mut impl Peer) -> Result<bool, Broken> {
        let choose = if EXHAUSTIVE_WIDTHS.contains(&self.width) { Cases::all_arcs } else { Cases::sampled_arcs };
        let is_narrow = self.results.is_some();
        let cases = choose(self.signature).map(|arc| (arc, is_narrow.then(|| Input::new(arc.range()))));
        let mut cases = cases.iter().peekable();
        while cases.peek().is_some() {
            if !self.ask(peer, &cases.by_ref().take(BATCH).collect::<Vec<_>>())? || self.escape.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Always reads the whole batch, so that answers stay matched to questions. Returns whether all of it is supported.
    fn ask(&mut self, peer: &mut impl Peer, batch: &[Vec<&Candidate>]) -> Result<bool, Broken> {
        let heading = protocol::heading(self.signature);
        let line = |case: &Vec<&Candidate>| protocol::question(&heading, case.iter().map(|operand| operand.0));
        let lines: Vec<_> = batch.iter().map(line).collect();
        peer.send(lines.join("\n") + "\n");
        let mut is_supported = true;
        for (case, question) in batch.iter().zip(lines) {
            let width = self.signature.result_width;
            match receive(peer, &question, |text| Answer::parse(text, width))? {
                (_, Answer::Unsupported) => is_supported = false,
                (answer, Answer::Arcs(arcs)) if self.escape.is_none() => {
                    self.cases += 1;
                    self.escape =
                        self.weigh(case, &arcs).map(|(operands, result)| Escape { question, answer, operands, result });
                }
                _ => {}
            }
        }
        Ok(is_supported)
    }

    /// Operands whose result `answer` misses, and that result. If there are none, the case is added to the totals.
    fn weigh(&mut self, case: &[&Candidate], answer: &[Arc]) -> Option<(Vec<MachineWord>, MachineWord)> {
        let Some(results) = &self.results else {
            let lists: Vec<_> = case.iter().map(|operand| operand.0.telling_members(&mut self.random)).collect();
            return self.find_escape(&lists, answer);
        };
        let inputs: Vec<_> = case.iter().filter_map(|operand| operand.1.as_ref()).collect();
        let Signature { operator, result_width, .. } = *self.signature;
        let best = results.collect(members(&inputs), result_width, |_, result| Some(result));
        if !best.iter().all(|&value| holds(answer, value)) {
            let lists: Vec<Vec<_>> = inputs.iter().map(|input| input.range.members().collect()).collect();
            return self.find_escape(&lists, answer);
        }
        let ranges: Vec<_> = inputs.iter().map(|input| &input.range).collect();
        self.totals.add(Totals::of_case(best.len(), protocol::union_size(answer)));
        self.own_totals.add(Totals::of_case(best.len(), size(&forward_by_kernels(operator, &ranges, result_width))));
        None
    }

    fn find_escape(&self, lists: &[Vec<u128>], answer: &[Arc]) -> Option<(Vec<MachineWord>, MachineWord)> {
        let [first, second, third]: Members<'_, u128> =
            [0, 1, 2].map(|index| lists.get(index).map_or(&[0][..], Vec::as_slice));
        let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b)));
        pairs.flat_map(|(a, b)| third.iter().map(move |&c| [a, b, c])).find_map(|values| {
            let result = self.signature.result(values).filter(|&result| !holds(answer, result))?;
            let operands = self.signature.operand_widths.iter().zip(values);
            let operands = operands.map(|(&width, value)| MachineWord::new(width, value)).collect();
            Some((operands, MachineWord::new(self.signature.result_width, result)))
        })
    }
}

fn holds(answer: &[Arc], value: u128) -> bool {
    answer.iter().any(|arc| arc.contains(value))
}
