//! Prints invariants in a readable form.

use thimble_certificate::linear::floats::{INFINITY, NEG_INFINITY, of_rank};
use thimble_certificate::linear::{Invariant, Sign, Sum, Variable};
use thimble_ir::Printer;

use super::FloatRange;

/// An invariant such as `%written + 1 <= %i + 2 * signed(%j)`, without its guards.
pub fn spell_invariant(invariant: &Invariant, printer: &Printer<'_>) -> String {
    if let [(Variable::Rank(value), side)] = *invariant.sum.terms() {
        let bound = of_rank((-side * invariant.sum.constant()).clamp(NEG_INFINITY, INFINITY));
        let numbers = Some(if side > 0 { (bound, f64::INFINITY) } else { (f64::NEG_INFINITY, bound) });
        return format!("{} is {}", printer.value(value), FloatRange { numbers, nan: side > 0 });
    }
    let (greater, lesser) = (positive_part(&invariant.sum, printer), positive_part(&-&invariant.sum, printer));
    match invariant.modulus {
        Some(modulus) => format!("{greater} == {lesser} (mod {modulus})"),
        None => format!("{lesser} <= {greater}"),
    }
}

fn positive_part(sum: &Sum, printer: &Printer<'_>) -> String {
    let term = |((value, sign), factor): (_, i128)| {
        let name = printer.value(value);
        let number = if sign == Sign::Signed { format!("signed({name})") } else { name.to_string() };
        if factor == 1 { number } else { format!("{factor} * {number}") }
    };
    let terms = sum.numbers().zip(sum.terms().iter().map(|term| term.1)).filter(|&(_, factor)| factor > 0);
    let mut parts: Vec<String> = terms.map(term).collect();
    if sum.constant() > 0 || parts.is_empty() {
        parts.push(sum.constant().max(0).to_string());
    }
    parts.join(" + ")
}
