//! A tiny compiler that builds its IR through Thimble, optimizes it without a checker and prints it for LLVM.
//!
//! A program is a list of rules on one number `x`, such as `x < 10: small`. Each calls a function if its test holds.

use std::error::Error;

use thimble_ir::{Builder, Module, Type};
use thimble_passes::{Options, Pass, optimize};
use thimble_word::Predicate;

const NUMBER: Type = Type::Integer(32);
const PROGRAM: &str = "x < 10: small\nx > 20: large";

fn main() -> Result<(), Box<dyn Error>> {
    let (module, threads) = compile(PROGRAM)?;
    print!("; paths threaded: {threads}\n{module}");
    Ok(())
}

fn compile(program: &str) -> Result<(Module, usize), Box<dyn Error>> {
    let mut builder = Builder::new("rules", Type::Void, &[NUMBER]);
    program.lines().try_for_each(|rule| add_rule(&mut builder, rule))?;
    builder.ret(None);
    let mut function = builder.finish().map_err(|error| error.to_string())?;
    // With `Some(checker)` in place of `None`, only proved rewrites would be made.
    let report = optimize(&mut function, Pass::DEFAULT_PIPELINE, &Options::default(), None);
    let mut module = Module::new("rules");
    module.append(function);
    Ok((module, report.expect("only a checker can refute").threads))
}

fn add_rule(builder: &mut Builder, rule: &str) -> Result<(), Box<dyn Error>> {
    let words: Vec<&str> = rule.split([' ', ':']).filter(|word| !word.is_empty()).collect();
    let (predicate, limit, action) = match words[..] {
        ["x", "<", limit, action] => (Predicate::Ult, limit, action),
        ["x", ">", limit, action] => (Predicate::Ugt, limit, action),
        _ => return Err(format!("`{rule}` is no rule").into()),
    };
    let limit = builder.integer(NUMBER, limit.parse::<u32>()?.into());
    let holds = builder.compare(predicate, builder.parameter(0), limit);
    let (then, next) = (builder.block(action), builder.block("next"));
    builder.branch(holds, then, next);
    builder.switch_to(then);
    builder.call(action, Type::Void, &[]);
    builder.jump(next);
    builder.switch_to(next);
    Ok(())
}

#[test]
fn a_rule_that_held_skips_the_test_of_one_that_then_cannot() {
    assert_eq!(compile(PROGRAM).unwrap().1, 1);
    assert_eq!(compile("x < 10: small\nx > 5: large\n").unwrap().1, 1);
    assert_eq!(compile("x < 10: small").unwrap().1, 0);
}
