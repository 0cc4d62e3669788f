//! Shows an original and its result side by side, with the values from a run on which they differ.
//!
//! The first differing value is a hint, not a proof: an optimizer may legitimately give a name a different value, for
//! example in bits that nothing reads, or in a loop that it has rotated.

use std::collections::HashMap;

use serde::Serialize;
use thimble_ir::{Block, Edge, Function, Module, Printer, Quoted, Type, Value};
use thimble_reference::interpreter::{Counterexample, Datum, Difference, Frame, Input, Observer, Program, Shown};

use crate::diff::{self, Item, Row};

/// How many steps of a run are looked at.
const MAX_STEPS: usize = 50_000;
/// How many of an instruction's values are shown.
const SHOWN_VALUES: usize = 4;

/// The functions of two versions of a module, row by row.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// The rows of all functions.
    pub rows: Vec<ShownRow>,
    /// The number of the row at which the runs first differ, and how they do.
    pub first: Option<(usize, String)>,
}

/// A function's header, a label or an instruction.
#[derive(Clone, Debug, Serialize)]
pub struct ShownRow {
    /// The original's, and the result's.
    pub cells: [Option<Cell>; 2],
    /// Whether the two differ, or one is missing.
    pub changed: bool,
}

/// One side of a row.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// The code. That of an instruction is indented.
    pub text: String,
    /// The first values that the instruction produced in the run. A branch shows its targets, and a header its
    /// arguments.
    pub values: String,
    /// Whether there is a run that does not reach this line.
    pub skipped: bool,
}

/// A run of two programs on one input that tells them apart.
pub struct Runs<'a> {
    /// The function that is called.
    pub function: &'a str,
    /// Its input.
    pub input: &'a Input,
    /// How the two runs differ.
    pub counterexample: &'a Counterexample,
}

/// An item of the function of this name.
type Place<'a> = (&'a str, Item);

/// One execution of an instruction or block.
enum Step {
    Gave(Datum),
    WentTo(Block),
    Entered,
}

/// The steps of a run in order, and the indices of the steps at each place.
#[derive(Default)]
struct Trace<'a> {
    module: Option<&'a Module>,
    steps: Vec<(Place<'a>, Step)>,
    numbers: HashMap<Place<'a>, Vec<usize>>,
}

impl<'a> Trace<'a> {
    fn note(&mut self, frame: &Frame, item: Item, step: Step) {
        let function = self.module.and_then(|module| module.function(&frame.function.signature().name));
        if let Some(function) = function.filter(|_| self.steps.len() < MAX_STEPS) {
            let place = (&*function.signature().name, item);
            self.numbers.entry(place).or_default().push(self.steps.len());
            self.steps.push((place, step));
        }
    }

    fn at(&self, place: Place<'a>) -> impl ExactSizeIterator<Item = &Step> {
        self.numbers.get(&place).map_or(&[][..], Vec::as_slice).iter().map(|&number| &self.steps[number].1)
    }
}

impl Observer for Trace<'_> {
    fn edge(&mut self, frame: &Frame, edge: Edge) {
        let branch = frame.function.terminator(frame.function.source(edge));
        if frame.function[branch].ty == Type::Void {
            self.note(frame, Item::Instruction(branch), Step::WentTo(frame.function.target(edge)));
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        if frame.function[value].ty != Type::Void {
            self.note(frame, Item::Instruction(value), Step::Gave(frame.datum(value).clone()));
        }
    }

    fn block(&mut self, frame: &Frame, block: Block) {
        self.note(frame, Item::Block(block), Step::Entered);
    }
}

/// A row with the two functions that it is of, and its number in [`Comparison::rows`].
struct Located<'a> {
    functions: [&'a Function; 2],
    row: Row,
    number: usize,
}

impl<'a> Located<'a> {
    fn place(&self, side: usize) -> Option<Place<'a>> {
        Some((&self.functions[side].signature().name, self.row.lines[side].as_ref()?.item))
    }
}

impl Comparison {
    /// Compares the functions that both modules define. That of the run comes first.
    pub fn new(modules: [&Module; 2], runs: Option<Runs>) -> Self {
        let traces = [0, 1].map(|side| trace(modules[side], side, runs.as_ref()));
        let both =
            modules[0].functions().iter().filter_map(|old| Some([old, modules[1].function(&old.signature().name)?]));
        let mut pairs: Vec<_> = both.collect();
        pairs.sort_by_key(|[old, _]| runs.as_ref().is_none_or(|runs| *runs.function != *old.signature().name));
        let (mut rows, mut located) = (Vec::new(), Vec::new());
        for functions in pairs {
            let printers = functions.map(Printer::new);
            let sides = [0, 1].map(|it| Side { function: functions[it], printer: &printers[it], trace: &traces[it] });
            rows.push(ShownRow { cells: sides.each_ref().map(|side| Some(side.header())), changed: false });
            for row in diff::rows(functions) {
                let cells = [0, 1].map(|it| row.lines[it].as_ref().map(|line| sides[it].cell(line)));
                rows.push(ShownRow { cells, changed: !row.is_same });
                located.push(Located { functions, row, number: rows.len() - 1 });
            }
        }
        let first = runs.and_then(|runs| {
            first_unlike_step(&located, &traces).or_else(|| where_it_shows(&located, &rows, runs.counterexample))
        });
        Self { rows, first }
    }

    /// Describes the first difference: the line of each side, and how they differ.
    pub fn describe_first(&self) -> Option<String> {
        let (number, how) = self.first.as_ref()?;
        let sides = ["original", "result"].into_iter().zip(&self.rows[*number].cells);
        let lines = sides.filter_map(|(title, cell)| Some(format!("{title:8} {}\n", cell.as_ref()?.text)));
        Some(lines.collect::<String>() + how)
    }
}

fn trace<'a>(module: &'a Module, side: usize, runs: Option<&Runs>) -> Trace<'a> {
    let mut trace = Trace::default();
    if let Some(runs) = runs
        && let Some(program) = Program::named(module, runs.function)
    {
        let Counterexample { before, after, choices, .. } = runs.counterexample;
        trace.module = Some(module);
        program.observe(runs.input, [before, after][side].steps.saturating_add(1), choices[side].clone(), &mut trace);
    }
    trace
}

/// One version of a function, with its run.
struct Side<'s, 'a> {
    function: &'a Function,
    printer: &'s Printer<'a>,
    trace: &'s Trace<'a>,
}

impl Side<'_, '_> {
    fn header(&self) -> Cell {
        let (name, parameters) = (&*self.function.signature().name, self.function.parameters());
        let argument = |&parameter: &Value| {
            let item = Item::Instruction(parameter);
            let value = shown(self.function, item, self.trace.at((name, item)).next()?);
            Some(format!("{} = {value}", self.printer.value(parameter)))
        };
        let values = parameters.iter().filter_map(argument).collect::<Vec<_>>().join(", ");
        Cell { text: format!("@{}", Quoted(name)), values, skipped: false }
    }

    fn cell(&self, line: &diff::Line) -> Cell {
        let name = &*self.function.signature().name;
        let (block, indent) = match line.item {
            Item::Block(block) => (Some(block), ""),
            Item::Instruction(value) => (self.function.block_of(value), "  "),
        };
        let is_entered = |block| self.trace.at((name, Item::Block(block))).len() > 0;
        let skipped =
            self.trace.module.is_some() && self.trace.steps.len() < MAX_STEPS && !block.is_some_and(is_entered);
        let (steps, has_choice) =
            (self.trace.at((name, line.item)), block.is_some_and(|it| self.function.outgoing(it).len() > 1));
        let more = steps.len().checked_sub(SHOWN_VALUES).filter(|&more| more > 0).map(|more| format!("({more} more)"));
        let steps = steps.filter(|step| matches!(step, Step::Gave(_)) || has_choice && matches!(step, Step::WentTo(_)));
        let mut values: Vec<_> = steps.take(SHOWN_VALUES).map(|step| shown(self.function, line.item, step)).collect();
        values.extend(more.filter(|_| !values.is_empty()));
        Cell { text: format!("{indent}{}", line.text), values: values.join(", "), skipped }
    }
}

fn shown(function: &Function, item: Item, step: &Step) -> String {
    match (step, item) {
        (Step::Gave(datum), Item::Instruction(value)) => shown_value(function, function[value].ty, datum),
        (Step::WentTo(block), _) => Printer::new(function).block(*block).to_string(),
        _ => String::new(),
    }
}

/// A value without its type, which the instruction states.
fn shown_value(function: &Function, ty: Type, datum: &Datum) -> String {
    let types = function.types();
    if let Datum::Elements(elements) = datum {
        let element = |(one, index)| shown_value(function, types.element(ty, index).unwrap_or(types.scalar(ty)), one);
        return format!("<{}>", elements.iter().zip(0..).map(element).collect::<Vec<_>>().join(", "));
    }
    let text = Shown(datum).to_string();
    let bare =
        text.split_once(' ').filter(|(first, _)| first.starts_with('i') || *first == "ptr").map_or(&*text, |it| it.1);
    match (types.float_format(ty).map(|format| format.name()), bare.parse::<i64>()) {
        (Some("float"), Ok(bits)) => format!("{:?}", f32::from_bits(bits as u32)),
        (Some("double"), Ok(bits)) => format!("{:?}", f64::from_bits(bits as u64)),
        (Some(_), _) if bare != text => format!("the bits of {text}"),
        _ => bare.to_owned(),
    }
}

/// The first step of the result that differs from the same execution of the corresponding instruction in the original.
fn first_unlike_step(rows: &[Located], [old, new]: &[Trace; 2]) -> Option<(usize, String)> {
    let by_result: HashMap<_, _> = rows.iter().filter_map(|row| Some((row.place(1)?, row))).collect();
    let mut turns: HashMap<Place, usize> = HashMap::new();
    new.steps.iter().find_map(|(place, step)| {
        let turn = *turns.entry(*place).and_modify(|turn| *turn += 1).or_default();
        let row = by_result.get(place)?;
        let (own, [before, after]) = (row.place(0)?, row.functions);
        let earlier = &old.steps[*old.numbers.get(&own)?.get(turn)?].1;
        let verb = match (earlier, step, own.1) {
            (Step::Gave(earlier), Step::Gave(later), _) => contradicts(earlier, later).then_some("gives")?,
            (Step::WentTo(earlier), Step::WentTo(later), Item::Instruction(branch)) => {
                // A threaded jump leads to none of the original's successors, and may still be correct.
                let Item::Block(later) = by_result.get(&(place.0, Item::Block(*later)))?.place(0)?.1 else {
                    return None;
                };
                (later != *earlier && before.edge_between(before.block_of(branch)?, later).is_some())
                    .then_some("goes to")?
            }
            _ => return None,
        };
        let (was, is) = (shown(before, own.1, earlier), shown(after, place.1, step));
        let when = if turn == 0 { String::new() } else { format!("On trip {}, ", turn + 1) };
        let the = if turn == 0 { "The" } else { "the" };
        Some((row.number, format!("{when}{the} original {verb} {was}, but the result {verb} {is}.")))
    })
}

/// Whether a value of the result contradicts the original's. Addresses, and values of different types, never do.
fn contradicts(old: &Datum, new: &Datum) -> bool {
    if let (Datum::Elements(old), Datum::Elements(new)) = (old, new) {
        return old.len() == new.len() && old.iter().zip(new.iter()).any(|(old, new)| contradicts(old, new));
    }
    let [old, new] = [old, new].map(|datum| Shown(datum).to_string());
    let (ty, is_plain) = (old.split(' ').next().unwrap_or_default(), old.split(' ').count() == 2);
    let is_comparable = new.split(' ').next().is_some_and(|own| [ty, "poison", "undef"].contains(&own));
    ty.starts_with('i') && is_plain && is_comparable && old != new
}

/// Locates the difference if no value differs: where the result's run ends, or else the first changed side effect that
/// is executed.
fn where_it_shows(located: &[Located], rows: &[ShownRow], counterexample: &Counterexample) -> Option<(usize, String)> {
    let how = format!("Here {counterexample}.");
    if matches!(counterexample.difference, Difference::Undefined | Difference::Result)
        && let Some((name, value)) = &counterexample.after.place
        && let Some(row) = located.iter().find(|row| row.place(1) == Some((name, Item::Instruction(*value))))
    {
        return Some((row.number, how));
    }
    let is_effect = |row: &Located, side: usize| match row.place(side) {
        Some((_, Item::Instruction(value))) => {
            let node = &row.functions[side][value];
            node.opaque().is_some() && !node.is_removable()
        }
        _ => false,
    };
    let runs = |row: &&Located| rows[row.number].cells.iter().flatten().any(|cell| !cell.skipped);
    let changed = || located.iter().filter(|row| !row.row.is_same).filter(runs);
    let row = changed().find(|row| is_effect(row, 0) || is_effect(row, 1)).or_else(|| changed().next())?;
    Some((row.number, format!("No value differs, but this has changed, and {counterexample}.")))
}
