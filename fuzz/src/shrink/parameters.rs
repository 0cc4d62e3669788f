//! The shrinking steps that add and drop parameters. An optimizer would fold a constant, so the code that computes a
//! value can often be removed only if a parameter replaces it.

use rustc_hash::FxHashSet;
use thimble_ir::{Function, Module, Printer, Quoted, Symbol, Type, Value};
use thimble_reference::interpreter::{Argument, Datum};
use thimble_validate::Trial;

use super::edit::{Edit, Substitute, used_values};
use super::proposals::{Runs, Trace, results};
use super::{Attempt, Shrinker};
use crate::Case;

/// How many results of a function are tried as parameters at once.
const MAX_ADDED: usize = 64;

impl Shrinker<'_> {
    /// The numbers of the functions that nothing calls, whose parameters are free to change.
    fn uncalled_functions(&self) -> Vec<usize> {
        let (editor, functions) = (self.case.module.editor(), self.case.module.functions());
        let is_uncalled = |&index: &usize| !editor.is_used(&Symbol::Global(functions[index].signature().name.clone()));
        (0..functions.len()).filter(is_uncalled).collect()
    }

    /// Drops the parameters that are not used.
    pub(super) fn drop_parameters(&mut self) {
        for index in self.uncalled_functions() {
            let function = self.case.module.functions()[index].clone();
            let (name, used) = (&function.signature().name, used_values(&function));
            // The last go first, so that the others keep their numbers.
            let unused: Vec<_> = (0..function.parameters().len())
                .rev()
                .filter(|&it| !used.contains(&function.parameters()[it]))
                .collect();
            let drop_all = |this: &mut Self, numbers: &[usize]| {
                let (mut module, mut trials) = (this.case.module.clone(), this.case.trials.clone());
                for &number in numbers {
                    let mut editor = module.editor();
                    editor.remove_parameter(module.global(name).expect("a function is a global"), number);
                    let Ok(smaller) = editor.finish() else { return Attempt::Refused };
                    module = smaller;
                    for trial in trials.iter_mut().filter(|trial| trial.function == *name) {
                        trial.input.arguments.remove(number);
                    }
                }
                this.attempt_with(module.to_bytes(), trials)
            };
            if unused.len() < 2 || drop_all(self, &unused) != Attempt::Kept {
                self.in_runs(&unused, drop_all);
            }
        }
    }

    /// Replaces instruction results with new parameters, for which each trial passes the value that the instruction
    /// had. Returns whether any replacement was kept.
    pub(super) fn add_parameters(&mut self) -> bool {
        let first_step = self.steps;
        for index in self.uncalled_functions() {
            let Some((wider, edits)) = with_spare_parameters(&self.case, index) else { continue };
            let (narrower, steps) = (std::mem::replace(&mut self.case, wider), self.steps);
            self.try_edits(index, &edits);
            if self.steps == steps {
                self.case = narrower;
            }
        }
        self.drop_parameters();
        self.steps > first_step
    }
}

/// The case with a parameter for each result of one function, and the edits that use one each.
fn with_spare_parameters(case: &Case, index: usize) -> Option<(Case, Vec<Edit>)> {
    let function = &case.module.functions()[index];
    let chosen: Vec<_> =
        results(function).filter(|&it| can_be_passed(function, function[it].ty)).take(MAX_ADDED).collect();
    chosen.first()?;
    let header = format!(" @{}(", Quoted(&function.signature().name));
    let rest = if function.parameters().is_empty() { "" } else { ", " };
    let widened = format!("{header}{}{rest}", declarations(function, &chosen));
    let line =
        |line: &str| if line.starts_with("define ") { line.replacen(&header, &widened, 1) } else { line.to_owned() };
    let text: String = String::from_utf8(case.module.to_bytes()).ok()?.split_inclusive('\n').map(line).collect();
    let module = Module::parse(text).ok()?;
    let wider = module.functions().get(index).filter(|it| it.parameters().len() > function.parameters().len())?;
    let results = results(wider).filter(|&it| can_be_passed(wider, wider[it].ty));
    let edits =
        results.zip(&wider.parameters()[..chosen.len()]).map(|(old, &new)| Edit::Replace(old, Substitute::Value(new)));
    let (edits, mut trials) = (edits.collect(), case.trials.clone());
    for trial in trials.iter_mut().filter(|trial| trial.function == function.signature().name) {
        let trace = Trace::of(&case.module, function, Runs { trials: std::slice::from_ref(trial), fuel: case.fuel });
        let arguments: Vec<_> = chosen.iter().map(|&it| argument(trace.last(it), function[it].ty, trial)).collect();
        trial.input.arguments.splice(..0, arguments);
    }
    Some((Case { module, trials, ..case.clone() }, edits))
}

fn can_be_passed(function: &Function, ty: Type) -> bool {
    let scalar = function.types().scalar(ty);
    ty == Type::POINTER || matches!(scalar, Type::Integer(_)) || function.types().float_format(scalar).is_some()
}

/// A parameter of the type of each value, with a name that the function does not have.
fn declarations(function: &Function, values: &[Value]) -> String {
    let printer = Printer::new(function);
    let taken = function.parameters().iter().copied().chain(function.all_instructions());
    let taken = taken.filter_map(|value| function[value].name.as_ref().map(|_| printer.value(value).to_string()));
    let taken: FxHashSet<_> = taken.chain(function.blocks().iter().map(|&it| printer.block(it).to_string())).collect();
    let names = (0..).map(|number| format!("%arg{number}")).filter(|name| !taken.contains(name));
    let declare = |(&value, name): (&Value, String)| format!("{} {name}", function.types().display(function[value].ty));
    values.iter().zip(names).map(declare).collect::<Vec<_>>().join(", ")
}

/// Converts a computed value to an argument. A caller can pass only addresses within its own objects.
fn argument(datum: Option<&Datum>, ty: Type, trial: &Trial) -> Argument {
    let is_in_region = |address: u128| u64::try_from(address).is_ok_and(|it| trial.input.region_at(it).is_some());
    match datum {
        Some(Datum::Elements(all)) => {
            Argument::Scalars(all.iter().map(|lane| argument(Some(lane), ty, trial)).collect())
        }
        Some(Datum::Scalar(scalar)) if scalar.poison.holds => Argument::Poison,
        Some(Datum::Scalar(scalar)) => {
            Argument::Integer(scalar.bits.pattern().filter(|&it| ty != Type::POINTER || is_in_region(it)).unwrap_or(0))
        }
        _ => Argument::Integer(0),
    }
}
