//! Model-based tests: any sequence of operations on the ranger's cache or the SSA updater must behave like a simple
//! model.

use std::collections::BTreeMap;

use quickcheck::{Gen, QuickCheck};
use thimble_fuzz::{Case, Features};
use thimble_ir::{Block, Constant, Dominators, Edge, Function, Node, Op, Point, Type, Value, verify};
use thimble_passes::ssa::Updater;
use thimble_ranger::{Path, Ranger, Settings};
use thimble_word::Opcode;

/// What to do, and two numbers that pick what to do it with. quickcheck shrinks lists of these.
type Operation = (u8, u16, u16);

fn seeded(tests: u64) -> QuickCheck {
    QuickCheck::new().rng(Gen::from_size_and_seed(60, 1)).tests(tests)
}

fn generated(number: u16) -> Function {
    Case::generate(3, number.into(), Features::all()).module.functions().last().unwrap().clone()
}

fn pick<T: Copy>(items: &[T], number: u16) -> Option<T> {
    items.get(usize::from(number) % items.len().max(1)).copied()
}

/// One of the integers and pointers that exist at the end of a block.
fn value_at(function: &Function, dominators: &Dominators, block: Block, number: u16) -> Option<Value> {
    let exists = |value: &Value| function.block_of(*value).is_none_or(|home| dominators.dominates(home, block));
    let values = function.all_instructions().chain(function.parameters().iter().copied()).filter(exists);
    pick(&values.filter(|&value| function[value].ty.width().is_some()).collect::<Vec<_>>(), number)
}

/// The answer to a query, as text.
fn ask(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger,
    (kind, place, number): Operation,
) -> Option<String> {
    let block = pick(dominators.reverse_postorder(), place)?;
    let (value, end) = (value_at(function, dominators, block, number)?, Point::end(block));
    Some(match kind % 6 {
        0 => ranger.range_of(value).range.to_string(),
        1 => ranger.range_at(value, end).range.to_string(),
        2 => ranger.range_on_edge(value, pick(function.outgoing(block), number)?).range.to_string(),
        3 => format!("{:?}", function.condition(block).map(|_| ranger.choices(block).successors)),
        4 => ranger.is_unreachable(block).to_string(),
        _ => {
            let other = value_at(function, dominators, block, place)?;
            (function[other].ty == function[value].ty)
                .then(|| ranger.relation_at(value, other, end))?
                .relation
                .to_string()
        }
    })
}

/// The model is a fresh ranger for each query, with no cache. Recording evidence must not change the answers either.
#[test]
fn no_answer_depends_on_earlier_queries() {
    fn holds(number: u16, quick: bool, queries: Vec<Operation>) -> bool {
        let function = generated(number);
        let dominators = Dominators::new(&function);
        let settings = if quick { Settings::default().quickly() } else { Settings::default() };
        let kept = Ranger::new(&function, &dominators, settings.recording(true));
        queries.into_iter().all(|query| {
            let fresh = Ranger::new(&function, &dominators, settings);
            ask(&function, &dominators, &kept, query) == ask(&function, &dominators, &fresh, query)
        })
    }
    seeded(200).quickcheck(holds as fn(_, _, _) -> _);
}

/// The model is a ranger that has indexed the whole function.
#[test]
fn a_ranger_for_one_block_gives_the_same_answers_there() {
    fn holds(number: u16, queries: Vec<Operation>) -> bool {
        let function = generated(number);
        let (dominators, settings) = (Dominators::new(&function), Settings::default().ignoring_loops(true));
        let whole = Ranger::new(&function, &dominators, settings);
        // The last kind of query follows relations around loops, which such a ranger refuses.
        queries.into_iter().filter(|query| query.0 % 6 < 5).all(|query| {
            let block = pick(dominators.reverse_postorder(), query.1).unwrap();
            let part = Ranger::for_blocks(&function, &dominators, settings, &[block]);
            ask(&function, &dominators, &part, query) == ask(&function, &dominators, &whole, query)
        })
    }
    seeded(200).quickcheck(holds as fn(_, _) -> _);
}

fn follow<'r>(ranger: &'r Ranger, start: Block, edges: &[(Edge, usize)]) -> Path<'r> {
    let mut path = ranger.path_from(start);
    edges.iter().for_each(|&(edge, _)| path.follow(edge));
    path
}

/// The model of a stack of layers is the list of edges that are still on it.
#[test]
fn a_popped_layer_leaves_no_trace() {
    fn holds(number: u16, start: u16, operations: Vec<Operation>) -> bool {
        let function = generated(number);
        let dominators = Dominators::new(&function);
        let ranger = Ranger::new(&function, &dominators, Settings::default().quickly());
        let start = pick(dominators.reverse_postorder(), start).unwrap();
        let (mut path, mut edges) = (ranger.path_from(start), Vec::<(Edge, usize)>::new());
        operations.into_iter().all(|(kind, way, number)| {
            let here = |edges: &[(Edge, usize)]| edges.last().map_or(start, |&(edge, _)| function.target(edge));
            match pick(function.outgoing(here(&edges)), way).filter(|_| kind % 3 > 0 && edges.len() < 6) {
                Some(edge) => {
                    edges.push((edge, path.height()));
                    path.follow(edge);
                }
                None => path.pop_to(edges.pop().map_or(0, |(_, height)| height)),
            }
            let (model, value) =
                (follow(&ranger, start, &edges), value_at(&function, &dominators, here(&edges), number));
            path.why_impossible().is_some() == model.why_impossible().is_some()
                && value.is_none_or(|value| path.range(value).range == model.range(value).range)
        })
    }
    seeded(200).quickcheck(holds as fn(_, _, _) -> _);
}

const VARIABLES: usize = 3;
const TYPE: Type = Type::Integer(32);

/// What an instruction that the test added does to a variable.
#[derive(Clone, Copy)]
enum Access {
    Write(usize),
    Read(usize),
}

/// Adds reads and writes at the ends of blocks, after a write of each variable in the entry, and has them repaired.
fn repaired(function: &mut Function, operations: &[Operation]) -> BTreeMap<Value, Access> {
    let (dominators, mut updater, mut accesses) = (Dominators::new(function), Updater::default(), BTreeMap::new());
    let variables = [(); VARIABLES].map(|()| updater.declare(TYPE, None));
    let first_writes = (0..VARIABLES as u16).map(|variable| (0, 0, variable));
    for (kind, place, variable) in first_writes.chain(operations.iter().copied()) {
        let (block, variable) =
            (pick(dominators.reverse_postorder(), place).unwrap(), usize::from(variable) % VARIABLES);
        let poison = function.constant(TYPE, Constant::Poison);
        let value = function.create(Node::new(Op::Integer(Opcode::Freeze.into()), TYPE, &[poison]));
        function.insert(block, function.instructions(block).len() - 1, &[value]);
        if kind % 3 == 0 {
            updater.define(variables[variable], block, value);
            accesses.insert(value, Access::Write(variable));
        } else {
            updater.read(variables[variable], value, 0);
            accesses.insert(value, Access::Read(variable));
        }
    }
    updater.finish(function, &dominators);
    accesses
}

/// The model of SSA form is a variable in memory: on any walk through the graph, each read sees the last write.
#[test]
fn each_use_reads_the_last_definition() {
    fn holds(number: u16, operations: Vec<Operation>, walk: Vec<u16>) -> bool {
        let mut function = generated(number);
        let accesses = repaired(&mut function, &operations);
        let (mut memory, mut written_by, mut block) = ([None; VARIABLES], BTreeMap::new(), function.entry());
        for way in walk {
            for &value in function.instructions(block) {
                match accesses.get(&value) {
                    Some(&Access::Write(variable)) => {
                        memory[variable] = Some(value);
                        written_by.insert(value, Some(value));
                    }
                    Some(&Access::Read(variable))
                        if written_by.get(&function[value].operands[0]) != Some(&memory[variable]) =>
                    {
                        return false;
                    }
                    _ => {}
                }
            }
            let Some(edge) = pick(function.outgoing(block), way) else { break };
            block = function.target(edge);
            let input = |&phi: &Value| (phi, written_by.get(&function.phi_input(phi, edge)).copied().flatten());
            let inputs: Vec<_> = function.phis(block).iter().map(input).collect();
            written_by.extend(inputs);
        }
        verify(&function).is_ok()
    }
    seeded(500).quickcheck(holds as fn(_, _, _) -> _);
}
