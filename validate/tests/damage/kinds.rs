//! The kinds of damage. Each changes one line of a module, and leaves it valid.

use thimble_validate::dice::Dice;

use crate::text::{stem, words};

/// A changed line. Its texts are templates, so one change can be made to two modules with different numbers.
pub struct Change {
    /// The entry of a table that it comes from.
    pub variety: &'static str,
    pub line: String,
    /// The definition of [`NODE`], if the line names that.
    pub node: String,
}

/// Mutates the words of a line. Returns `None` if the randomly chosen mutation does not apply to them.
type Damage = fn(&[String], &mut Dice) -> Option<Change>;

pub const KINDS: [(&str, Damage); 16] = [
    ("parameter attributes", |line, dice| on_value(of(line, "define")?, Slot::Parameter, PARAMETER, dice)),
    ("result attributes", |line, dice| on_value(of(line, "define")?, Slot::Result, RESULT, dice)),
    ("function attributes", |line, dice| on_function(of(line, "define")?, dice)),
    ("call attributes", |line, dice| anywhere_in(of(line, "call")?, dice)),
    ("declaration attributes", |line, dice| anywhere_in(of(line, "declare")?, dice)),
    ("ABI", abi),
    ("metadata", metadata),
    ("integer flags", |line, dice| flag(line, INTEGER_FLAGS, dice)),
    ("address flags", |line, dice| flag(line, ADDRESS_FLAGS, dice)),
    ("fast-math flags", |line, dice| flag(line, FLOAT_FLAGS, dice)),
    ("volatile, orderings, tail", |line, dice| replace(line, ACCESSES, dice)),
    ("alignments", |line, dice| replace(line, ALIGNMENTS, dice)),
    ("initial values", initial_value),
    ("global properties", |line, dice| replace(line, GLOBALS, dice)),
    ("struct bodies", |line, dice| replace(line, STRUCTS, dice)),
    ("data layout", |line, dice| replace(line, LAYOUTS, dice)),
];

/// The types that an attribute or a node fits.
#[derive(Clone, Copy)]
enum Fits {
    Any,
    Integer,
    Float,
    Pointer,
}
use Fits::{Any, Float, Integer, Pointer};

/// `TYPE` stands for the type of the value, or of its elements.
type Attributes = &'static [(Fits, &'static str)];

const RESULT: Attributes = PARAMETER.split_at(7).0;
const PARAMETER: Attributes = &[
    (Any, "noundef"),
    (Integer, "range(TYPE `0 1 -1 -8 -128 3`, `2 5 16 100 127 -2`)"),
    (Float, "nofpclass(`nan inf zero nzero sub norm pinf` `nan qnan ninf nnorm`)"),
    (Pointer, "nonnull"),
    (Pointer, "align `2 4 8 16 64`"),
    (Pointer, "`dereferenceable dereferenceable_or_null`(`1 4 8 40 400 5000`)"),
    (Pointer, "noalias"),
    (Pointer, "`readonly readnone writeonly`"),
    (Pointer, "captures(`none address provenance read_provenance address_is_null`)"),
    (Pointer, "captures(ret: address, provenance)"),
    (Pointer, "initializes((0, `4 8`))"),
    (Pointer, "dead_on_return"),
    (Pointer, "nofree"),
    (Any, "returned"),
];
const PASSING: Attributes =
    &[(Integer, "`zeroext signext`"), (Any, "inreg"), (Pointer, "byval(`i8 i32 i64 {i64,i64,i64,i64}`)")];
const FUNCTION: &[&str] = &[
    "memory(`none read write`)",
    "memory(`argmem inaccessiblemem`: `read write readwrite`)",
    "memory(`read readwrite`, argmem: `none read write`)",
    "noreturn",
    "willreturn",
    "`nounwind mustprogress`",
    "`nofree nosync norecurse nocallback`",
    "\"denormal-fp-math\"=\"`preserve-sign positive-zero ieee`,`preserve-sign positive-zero ieee`\"",
    "\"denormal-fp-math-f32\"=\"`preserve-sign positive-zero`\"",
];
/// Groups of mutually exclusive attributes.
const RIVALS: [&[&str]; 3] =
    [&["readonly", "readnone", "writeonly", "writable"], &["zeroext", "signext"], &["byval", "sret", "inreg"]];

const NODE: &str = "!9000";
/// The opcodes, the type of the value, the kind and the node.
const METADATA: &[(&str, Fits, &str, &str)] = &[
    ("load call", Integer, "!range", "!{TYPE `0 1 -1 -8 3`, TYPE `2 5 16 100 -2`}"),
    ("load", Integer, "!range", "!{TYPE `-9 0`, TYPE `1 2`, TYPE `4 8`, TYPE `9 120`}"),
    ("load", Any, "!noundef", "!{}"),
    ("load", Pointer, "!nonnull", "!{}"),
    ("load", Pointer, "!align", "!{i64 `2 8 64 4096`}"),
    ("load", Pointer, "!dereferenceable", "!{i64 `1 8 400 5000`}"),
    ("load", Pointer, "!dereferenceable_or_null", "!{i64 `1 8 400 5000`}"),
    ("load", Float, "!nofpclass", "!{i32 `3 96 516 264`}"),
    ("load", Any, "!invariant.load", "!{}"),
    ("store", Pointer, "!captures", "!{!\"`address read_provenance provenance`\"}"),
    ("store", Any, "!tbaa", "!{!9001, !9001, i64 0}\n!9001 = !{!\"`short float`\", !{!\"Simple C/C++ TBAA\"}, i64 0}"),
    ("br", Any, "!llvm.loop", "distinct !{!9000, !{!\"llvm.loop.mustprogress\"}}"),
];

/// The opcodes, and a flag of theirs.
type Flags = &'static [(&'static str, &'static str)];

const INTEGER_FLAGS: Flags = &[
    ("add sub mul shl trunc", "`nsw nuw`"),
    ("udiv sdiv lshr ashr", "exact"),
    ("or", "disjoint"),
    ("zext uitofp", "nneg"),
    ("icmp", "samesign"),
];
const ADDRESS_FLAGS: Flags = &[("getelementptr", "`inbounds nusw nuw`")];
const FLOAT_FLAGS: Flags = &[
    ("fadd fsub fmul fdiv fneg fcmp fpext fptrunc", "`nnan ninf fast`"),
    ("fadd fsub fmul fdiv fneg", "`nsz arcp contract reassoc afn`"),
    ("select phi call", "`nnan ninf nsz`"),
];

/// Each entry has text that the line must contain, alternative substrings to replace, and their replacement.
type Replacements = &'static [(&'static str, &'static [&'static str], &'static str)];

const ACCESSES: Replacements = &[
    ("", &["load volatile "], "load "),
    ("", &["store volatile "], "store "),
    ("", &["load i"], "load volatile i"),
    ("", &["store i"], "store volatile i"),
    ("load atomic", &["seq_cst", "acquire"], "`acquire monotonic unordered`"),
    ("store atomic", &["seq_cst", "release"], "`release monotonic unordered`"),
    ("atomicrmw", &["seq_cst", "acquire"], "`acq_rel release monotonic`"),
    ("call void @llvm.mem", &["i1 false"], "i1 true"),
    ("", &["= call "], "= tail call "),
    ("", &["call void @fill"], "tail call void @fill"),
];
const ALIGNED: &[&str] = &[", align 16", ", align 1", ", align 2", ", align 4", ", align 8"];
const ALIGNMENTS: Replacements = &[
    ("load ", ALIGNED, ", align `2 4 8 16 32 128`"),
    ("store ", ALIGNED, ", align `2 4 8 16 64 256`"),
    ("alloca ", ALIGNED, ", align `1 2`"),
];
const GLOBALS: Replacements = &[
    ("", &[" global "], " constant "),
    ("", &[" constant "], " global "),
    (" global ", ALIGNED, ", align `1 2`"),
    (" constant ", ALIGNED, ", align 1"),
    ("", &["global i32"], "global `i8 i16 i64`"),
    ("", &["global [4 x i16] [i16 1, "], "global [3 x i16] ["),
    ("@table = ", &["[4 x i32] ["], "[5 x i32] [i32 `0 8`, "),
    ("", &["global %struct.record"], "global `i32 i64 i128`"),
    ("", &["= external global"], "= extern_weak global"),
    ("", &["= dso_local global", "= internal global"], "= `internal weak thread_local` global"),
];
const STRUCTS: Replacements = &[
    ("%struct.record = ", &["{ i8,"], "{ `i64 i128 ptr {i32,i8}`,"),
    ("%struct.record = ", &[" i32,"], " `i8 i16 i64`,"),
    ("%struct.record = ", &["[3 x i16]"], "[`1 2 7 9` x `i8 i16 i32`]"),
    ("%struct.record = ", &[" i64,"], " `i8 i32 i128`,"),
    ("%struct.record = ", &["{ i8, i32, [3 x i16], i64, ptr }"], "<{ i8, i32, [3 x i16], i64, ptr }>"),
];
const LAYOUTS: Replacements = &[
    ("target datalayout", &["\"e-"], "\"E-"),
    ("target datalayout", &["\"E-"], "\"e-"),
    ("target datalayout", &["-S128"], "-S128-p:`32:32 64:64 64:64:64:32 64:128`"),
    ("target datalayout", &["-S128"], "-S128-`i16 i32 i64`:`16 32 64 128`"),
];

fn opcode_at(line: &[String]) -> usize {
    let start = if line.get(1).is_some_and(|word| word == "=") { 2 } else { 0 };
    start + usize::from(line[start] == "tail")
}

fn is_one_of(line: &[String], opcodes: &str) -> bool {
    opcodes.split(' ').any(|opcode| line[opcode_at(line)] == opcode)
}

/// The line, if it has one of these opcodes. LLVM ignores what is declared of an intrinsic.
fn of<'a>(line: &'a [String], opcodes: &str) -> Option<&'a [String]> {
    let declares_intrinsic = line[0] == "declare" && line.iter().any(|word| word.starts_with("@llvm."));
    (is_one_of(line, opcodes) && !declares_intrinsic).then_some(line)
}

/// The index of the word with the function's name and parameters in a header or a call. The result type precedes it.
fn callee_at(line: &[String]) -> usize {
    line.iter().position(|word| word.starts_with('@')).unwrap()
}

/// The template for a value of this type, if it fits.
fn fitted(fits: Fits, template: &str, ty: &str) -> Option<String> {
    let element = ty.strip_prefix('<').and_then(|it| it.strip_suffix('>')?.rsplit(' ').next()).unwrap_or(ty);
    let is_fit = match fits {
        Any => ty != "void",
        Integer => ["i8", "i16", "i32", "i64"].contains(&element),
        Float => ["float", "double"].contains(&element),
        Pointer => ty == "ptr",
    };
    is_fit.then(|| template.replace("TYPE", element))
}

/// Inserts a word into a list, and blanks out the words that conflict with it.
fn insert(list: &mut Vec<String>, place: usize, word: String) {
    let stems: Vec<_> =
        word.strip_prefix('`').map_or(vec![stem(&word)], |it| it.split('`').next().unwrap().split(' ').collect());
    let are_rivals =
        |old: &str, new: &str| old == new || RIVALS.iter().any(|it| it.contains(&old) && it.contains(&new));
    list.iter_mut().filter(|old| stems.iter().any(|new| are_rivals(stem(old), new))).for_each(String::clear);
    list.insert(place, word);
}

fn changed(variety: &'static str, line: &[String]) -> Option<Change> {
    Some(Change { variety, line: line.join(" "), node: String::new() })
}

#[derive(Clone, Copy)]
enum Slot {
    Parameter,
    Result,
}

fn on_value(line: &[String], slot: Slot, table: Attributes, dice: &mut Dice) -> Option<Change> {
    let ((fits, variety), callee, mut line) = (dice.pick(table), callee_at(line), line.to_vec());
    let is_for = |ty: &str| !variety.contains("signext") || !ty.starts_with('<');
    let result = line[callee - 1].clone();
    if let Slot::Result = slot {
        let attribute = fitted(fits, variety, &result).filter(|_| is_for(&result))?;
        insert(&mut line, callee - 1, attribute);
        return changed(variety, &line);
    }
    let (name, list) = line[callee].strip_suffix(')')?.split_once('(')?;
    let mut parameters: Vec<_> = words(list).split(|word| word == ",").map(<[_]>::to_vec).collect();
    let number = dice.below(parameters.len());
    let ty = parameters[number].first()?;
    if !is_for(ty) || variety == "returned" && (*ty != result || list.contains("returned")) {
        return None;
    }
    let attribute = fitted(fits, variety, ty)?;
    insert(&mut parameters[number], 1, attribute);
    line[callee] = format!("{name}({})", parameters.iter().map(|it| it.join(" ")).collect::<Vec<_>>().join(", "));
    changed(variety, &line)
}

fn on_function(line: &[String], dice: &mut Dice) -> Option<Change> {
    let (variety, callee, mut line) = (dice.pick(FUNCTION), callee_at(line), line.to_vec());
    // An argument that is `writable` needs a function that may write to it.
    (!line[callee].contains("writable")).then_some(())?;
    let place = callee + 1 + usize::from(line.get(callee + 1).is_some_and(|word| word.ends_with("unnamed_addr")));
    insert(&mut line, place, variety.into());
    changed(variety, &line)
}

fn anywhere_in(line: &[String], dice: &mut Dice) -> Option<Change> {
    match dice.below(5) {
        0 => on_function(line, dice),
        1 | 2 => on_value(line, Slot::Result, RESULT, dice),
        _ => on_value(line, Slot::Parameter, PARAMETER, dice),
    }
}

fn abi(line: &[String], dice: &mut Dice) -> Option<Change> {
    const LOST: Replacements =
        &[("", &[" zeroext", " signext", " byval(%struct.record)", " sret(%struct.record)"], "")];
    const CONVENTION: &str = "`fastcc coldcc tailcc preserve_mostcc`";
    let line = of(line, "define declare call").filter(|line| !line[callee_at(line)].starts_with("@llvm."))?;
    match dice.below(4) {
        0 => replace(line, LOST, dice),
        1 => on_value(line, Slot::Result, &PASSING[..2], dice),
        2 => on_value(line, Slot::Parameter, PASSING, dice),
        _ => {
            let place = line.iter().position(|word| word == "dso_local").unwrap_or(opcode_at(line)) + 1;
            changed(CONVENTION, &[&line[..place], &[CONVENTION.into()], &line[place..]].concat())
        }
    }
}

/// The type that an instruction gives or stores.
fn value_type(line: &[String]) -> &str {
    let mut rest = line[opcode_at(line) + 1..].iter().filter(|word| !["atomic", "volatile"].contains(&word.as_str()));
    match &*line[opcode_at(line)] {
        "call" => &line[callee_at(line) - 1],
        "select" => rest.nth(3).unwrap(),
        _ => rest.next().unwrap(),
    }
}

fn metadata(line: &[String], dice: &mut Dice) -> Option<Change> {
    let (opcodes, fits, variety, node) = dice.pick(METADATA);
    let node = fitted(fits, node, value_type(of(line, opcodes)?))?;
    let parts = line.split(|word| word == ",").filter(|part| stem(&part[0]) != variety).map(|part| part.join(" "));
    let line = parts.chain([format!("{variety} {NODE}")]).collect::<Vec<_>>().join(", ");
    Some(Change { variety, line, node: format!("{NODE} = {node}\n") })
}

fn flag(line: &[String], table: Flags, dice: &mut Dice) -> Option<Change> {
    let (opcodes, variety) = dice.pick(table);
    let mut line = of(line, opcodes)?.to_vec();
    if is_one_of(&line, "select phi call") {
        fitted(Float, "", value_type(&line))?;
    }
    let place = opcode_at(&line) + 1;
    insert(&mut line, place, variety.into());
    changed(variety, &line)
}

fn replace(line: &[String], table: Replacements, dice: &mut Dice) -> Option<Change> {
    let ((needed, pieces, variety), text) = (dice.pick(table), line.join(" ").replace(" ,", ","));
    let piece = pieces.iter().find(|piece| text.contains(needed) && text.contains(**piece))?;
    changed(if variety.is_empty() { "an attribute is lost" } else { variety }, &[text.replacen(piece, variety, 1)])
}

fn initial_value(line: &[String], _: &mut Dice) -> Option<Change> {
    const NUMBER: &str = "`0 1 -1 2 6 77 256 undef poison`";
    line[0].starts_with('@').then_some(())?;
    let place = line.iter().position(|word| word == "global" || word == "constant")? + 2;
    let value = line.get(place).filter(|word| *word != ",")?;
    let (variety, value) = match (&*line[place - 1], value.split_once(", ")) {
        (_, Some((first, rest))) => (NUMBER, format!("{} {NUMBER}, {rest}", first.rsplit_once(' ')?.0)),
        ("i32", None) => (NUMBER, NUMBER.into()),
        ("double", None) => ("a float", "`0.0 -0.5 3.5 undef`".into()),
        ("ptr", None) => ("a pointer", "`null poison`".into()),
        (_, None) => ("an aggregate", "`undef poison`".into()),
    };
    changed(variety, &[&line[..place], &[value], &line[place + 1..]].concat())
}
