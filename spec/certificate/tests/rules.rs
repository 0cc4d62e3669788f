//! The linear rules against the meaning of the operators: some case of each clause holds of what `evaluate` computes.

use thimble_certificate::linear::{Clause, Constraint, Rule, Sign, Variable};
use thimble_ir::{Function, Module, Node, Op, Type, Value};
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate, mask};

/// One instruction that has run.
struct Run<'a> {
    function: &'a Function,
    /// Each value with its bits, and whether it is poison.
    values: Vec<(Value, u128, bool)>,
}

impl Run<'_> {
    /// The value of a constraint's sum without its quotient variable, and the factor of that variable.
    fn sum(&self, constraint: &Constraint) -> (i128, i128) {
        let of = |value: Value| self.values.iter().find(|known| known.0 == value).expect("a rule names its own values");
        constraint.sum().terms().iter().fold((0, 0), |(sum, quotient), &(variable, factor)| match variable {
            Variable::Number(value, sign) => {
                (sum + factor * sign.read(of(value).1, self.function[value].ty.width().unwrap()), quotient)
            }
            Variable::Defined(value) => (sum + factor * i128::from(!of(value).2), quotient),
            Variable::Quotient(..) => (sum, factor),
            _ => panic!("{variable:?} is no variable of an integer instruction"),
        })
    }

    fn satisfies(&self, case: &[Constraint]) -> bool {
        let solved = |constraint: &Constraint| {
            let (sum, factor) = self.sum(constraint);
            (constraint.low()? - sum).checked_div(factor)
        };
        let quotient = case.iter().find_map(solved).unwrap_or(0);
        case.iter().all(|constraint| constraint.allows(self.sum(constraint).0 + self.sum(constraint).1 * quotient))
    }
}

/// The widths of an operator's operands and of its result.
fn shapes(opcode: Opcode, width: u32) -> Vec<(Vec<u32>, u32)> {
    let others = [1, 2, 3, 4, 8, 32, 64].into_iter();
    match opcode {
        Opcode::Trunc => others.filter(|&to| to < width).map(|to| (vec![width], to)).collect(),
        Opcode::ZExt | Opcode::SExt => others.filter(|&to| to > width).map(|to| (vec![width], to)).collect(),
        Opcode::Select => vec![(vec![1, width, width], width)],
        Opcode::ICmp(_) | Opcode::Overflows(_) => vec![(vec![width; 2], 1)],
        Opcode::SCmp | Opcode::UCmp => vec![(vec![width; 2], 2)],
        // These have no clause but that of their operands' poison, which the others test.
        Opcode::Bswap | Opcode::Fshl | Opcode::Fshr => Vec::new(),
        _ => vec![(vec![width; opcode.arity()], width)],
    }
}

/// Every pattern for a small width, and the boundary values for a larger one.
fn patterns(width: u32) -> Vec<u128> {
    let half = 1 << (width - 1);
    let edges = [0, 1, 3, 6, 8, width.into(), half >> 1, half - half / 8, half, u128::MAX - 7].into_iter();
    let near = edges.flat_map(|edge: u128| [edge.wrapping_sub(1) & mask(width), edge & mask(width)]);
    if width <= 4 { (0..1 << width).collect() } else { near.collect() }
}

fn tuples(choices: &[Vec<u128>]) -> Vec<Vec<u128>> {
    choices.iter().fold(vec![Vec::new()], |tuples, choice| {
        tuples.iter().flat_map(|tuple| choice.iter().map(move |&next| [&tuple[..], &[next]].concat())).collect()
    })
}

/// Checks an instruction whose operands are these constants, or else parameters. Returns how many clauses it had.
fn check(operator: Operator, widths: &[u32], result_width: u32, constants: &[Option<u128>], blank: &Function) -> usize {
    let mut function = blank.clone();
    let operand = |(index, constant): (usize, &Option<u128>)| match *constant {
        Some(pattern) => function.integer(Type::Integer(widths[index]), pattern),
        None => function.parameters()[index],
    };
    let operands: Vec<Value> = constants.iter().enumerate().map(operand).collect();
    let value = function.create(Node::new(Op::Integer(operator), Type::Integer(result_width), &operands));
    function.insert(function.entry(), 0, &[value]);
    let by_sign =
        [Sign::Unsigned, Sign::Signed].map(|sign| [Rule::Definition(value, sign), Rule::Promises(value, sign)]);
    let rules =
        by_sign.into_iter().flatten().chain([Rule::Choice(value, 1), Rule::Choice(value, 2), Rule::Readings(value)]);
    let clauses: Vec<_> = rules.filter_map(|rule| Some((Clause::of(&function, &rule)?, rule))).collect();
    let choices =
        constants.iter().zip(widths).map(|(constant, &width)| constant.map_or_else(|| patterns(width), |it| vec![it]));
    for bits in tuples(&choices.collect::<Vec<_>>()) {
        // Either no operand is poison, or one non-constant operand is.
        for poisoned in (0..=bits.len()).filter(|&index| constants.get(index).is_none_or(Option::is_none)) {
            let word = |index: usize| Operand {
                value: MachineWord::new(widths[index], bits[index]),
                poison: index == poisoned,
            };
            let outcome = evaluate(operator, &(0..bits.len()).map(word).collect::<Vec<_>>(), result_width);
            let mut values: Vec<_> =
                (0..bits.len()).map(|index| (operands[index], bits[index], index == poisoned)).collect();
            values.push((value, outcome.value.pattern(), outcome.poison && operator.opcode != Opcode::Freeze));
            let run = Run { function: &function, values };
            for (clause, rule) in clauses.iter().filter(|_| !outcome.undefined) {
                assert!(
                    clause.cases().iter().any(|case| run.satisfies(case)),
                    "{rule:?} of {operator} on {:?} of {widths:?}",
                    run.values
                );
            }
        }
    }
    clauses.len()
}

#[test]
fn every_clause_holds_of_all_operands_of_up_to_four_bits_and_of_wider_edge_values() {
    let mut clauses = 0;
    for (operator, width) in Operator::all().flat_map(|operator| [1, 2, 3, 4, 32, 64].map(|width| (operator, width))) {
        for (widths, result_width) in shapes(operator.opcode, width) {
            let parameters: Vec<_> = widths.iter().map(|width| format!("i{width}")).collect();
            let module = Module::parse(format!("define void @f({}) {{ ret void }}", parameters.join(", "))).unwrap();
            let mut forms = vec![vec![None; widths.len()]];
            for (index, &width) in widths.iter().enumerate() {
                let with = |pattern| (0..widths.len()).map(|other| (other == index).then_some(pattern)).collect();
                forms.extend(patterns(width).into_iter().map(with));
            }
            clauses += forms
                .iter()
                .map(|form| check(operator, &widths, result_width, form, &module.functions()[0]))
                .sum::<usize>();
        }
    }
    assert!(clauses > 40_000, "{clauses}");
}
