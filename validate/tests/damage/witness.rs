//! Shows a result wrong by runs alone, with no help from a proof or the solver.

use thimble_ir::{Module, Type};
use thimble_reference::interpreter::{Argument, Counterexample, Difference, End, Input, Judgement, Program, judge};
use thimble_validate::dice::Dice;
use thimble_validate::inputs::{Search, choose};

const FUEL: u64 = 1000;
/// How many inputs a function gets. Each costs two runs for every damaged result that is right.
const INPUTS: usize = 14;

/// A NaN, an infinity, -0 and a denormal number.
const FLOATS: [u128; 4] = [0x7FC0_0000, 0x7F80_0000, 1 << 31, 6];
const DOUBLES: [u128; 4] = [0x7FF8 << 48, 0x7FF0 << 48, 1 << 63, 6];

/// Inputs on which a function is defined: some that reach its branches, and variants that are likely to break promises.
pub fn inputs(program: Program, dice: &mut Dice) -> Vec<Input> {
    let found = choose(program, dice.bits(64) as u64, Search { fuel: FUEL, ..Search::default() }).inputs;
    if found.is_empty() || program.function.parameters().is_empty() {
        return found;
    }
    let mut inputs = found.clone();
    for _ in 0..3 * INPUTS {
        let input = vary(program, dice.pick(&found), dice);
        let is_wanted = inputs.len() < INPUTS && !inputs.contains(&input);
        if is_wanted && matches!(judge(program, program, &input, FUEL), Judgement::Refines) {
            inputs.push(input);
        }
    }
    inputs
}

fn vary(Program { function, .. }: Program, mut input: Input, dice: &mut Dice) -> Input {
    let types: Vec<_> = function.parameters().iter().map(|&parameter| function[parameter].ty).collect();
    for _ in 0..2 {
        let (number, other) = (dice.below(types.len()), dice.below(types.len()));
        let spelling = function.types().display(types[number]).to_string();
        input.arguments[number] = match (types[number], input.arguments[number].clone()) {
            _ if dice.chance(15) => dice.pick(&[Argument::Poison, Argument::Undef]),
            (ty, _) if number != other && ty == types[other] => input.arguments[other].clone(),
            (Type::Pointer(_), Argument::Integer(address @ 1..)) => {
                Argument::Integer(dice.pick(&[0, address + 1, address + 4, address + 8]))
            }
            (Type::Pointer(_), argument) => argument,
            (Type::Integer(width), _) => Argument::Integer(dice.boundary(width)),
            _ if spelling.contains("double") => Argument::Integer(dice.pick(&DOUBLES)),
            _ => Argument::Integer(dice.pick(&FLOATS)),
        };
    }
    input
}

/// How a function of the result differs from its original on one of the inputs.
pub fn counterexample(modules: [&Module; 2], name: &str, inputs: &[Input]) -> Option<Box<Counterexample>> {
    let [before, after] = modules.map(|module| Program::named(module, name).unwrap());
    inputs.iter().find_map(|input| match judge(before, after, input, FUEL) {
        // A result that is only slow is not wrong.
        Judgement::Refuted(it) if it.difference != Difference::Endless || it.after.end == End::Endless => Some(it),
        _ => None,
    })
}
