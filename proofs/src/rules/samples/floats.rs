//! The samples of floating-point instructions.

use thimble_certificate::linear::floats::{Bounds, rank_of};
use thimble_semantics::FloatPredicate;

use super::{Sample, Samples, parsed};

/// Each format, with the suffix of its intrinsics and its width.
const FORMATS: [(&str, &str, u32); 4] =
    [("half", "f16", 16), ("bfloat", "bf16", 16), ("float", "f32", 32), ("double", "f64", 64)];
const FLAGS: [&str; 3] = ["", "nsz", "nnan ninf"];
const CONSTANTS: [f64; 6] = [0.0, -0.0, 1.0, -2.5, f64::INFINITY, f64::NAN];
/// The intervals of operands whose images are proved. Some ends lie between two numbers of `half`.
const INTERVALS: [(f64, f64); 4] = [(0.0, 0.1), (-3.0, -0.0), (-1.0e-7, 300.5), (1000.1, f64::INFINITY)];

const ROUNDINGS: [&str; 6] = ["floor", "ceil", "rint", "nearbyint", "round", "roundeven"];
const EXTREMA: [&str; 6] = ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"];

/// Instructions in which `TYPE`, `SUFFIX`, `WIDTH` and `FLAGS` are still to be filled in.
type Forms = Vec<String>;

pub(super) fn all() -> Vec<(String, Samples)> {
    let mut all: Vec<(String, Samples)> = Vec::new();
    for (name, forms) in exact() {
        let constants = with_constants(&forms);
        all.push((format!("{name}: linear rules"), Box::new(move |_| in_each_format(&forms))));
        if !constants.is_empty() {
            let samples = move |_: &[u32]| constants.iter().map(|forms| sample(forms, FORMATS[0], &[""])).collect();
            all.push((format!("{name}: linear rules, listed constants"), Box::new(samples)));
        }
    }
    for (name, forms) in rounded() {
        let images = forms.clone();
        all.push((format!("{name}: linear rules"), Box::new(move |_| in_each_format(&forms))));
        all.push((
            format!("{name}: images of listed bounds"),
            Box::new(move |_| images.iter().map(|form| with_images(form)).collect()),
        ));
    }
    all
}

fn call(name: &str, arity: usize) -> String {
    format!("call FLAGS TYPE @llvm.{name}.SUFFIX({})", ["TYPE %a", "TYPE %b", "TYPE %c"][..arity].join(", "))
}

fn forms(lines: &[&str]) -> Forms {
    lines.iter().map(|&line| line.to_owned()).collect()
}

/// The instructions that do not round.
fn exact() -> Vec<(&'static str, Forms)> {
    let compare = |predicate: &FloatPredicate| format!("fcmp FLAGS {} TYPE %a, %b", predicate.name());
    let classify = |classes: u32| format!("call i1 @llvm.is.fpclass.SUFFIX(TYPE %a, i32 {classes})");
    let classes = (0..10).map(|class| 1 << class).chain([0, 0x3, 0x3c, 0x60, 0x1f8, 0x204, 0x3ff]);
    let mut all = vec![
        ("fcmp", FloatPredicate::ALL.iter().map(compare).collect()),
        ("is.fpclass", classes.map(classify).collect()),
        ("fneg", forms(&["fneg FLAGS TYPE %a"])),
        ("fabs", vec![call("fabs", 1)]),
        ("copysign", vec![call("copysign", 2)]),
        ("fpext", forms(&["fpext FLAGS TYPE %a to double"])),
        ("select of floats", forms(&["select FLAGS i1 %is, TYPE %a, TYPE %b"])),
        ("phi of floats", forms(&["phi FLAGS TYPE [ %a, %entry ]"])),
        ("bitcast of floats", forms(&["bitcast TYPE %a to iWIDTH", "bitcast iWIDTH %bits to TYPE"])),
    ];
    all.extend(EXTREMA.map(|name| (name, vec![call(name, 2)])));
    all
}

/// The instructions that have images.
fn rounded() -> Vec<(&'static str, Forms)> {
    let with_square = |form: String| vec![form.replace("%b", "%a"), form];
    let saturating = |name: &str| vec![format!("call i8 @llvm.{name}.i8.SUFFIX(TYPE %a)")];
    let mut all = vec![
        ("fmul", with_square("fmul FLAGS TYPE %a, %b".to_owned())),
        ("fma", with_square(call("fma", 3))),
        ("fmuladd", with_square(call("fmuladd", 3))),
        ("sqrt", vec![call("sqrt", 1)]),
        ("fptrunc", forms(&["fptrunc FLAGS double %wide to TYPE"])),
        ("fptosi.sat", saturating("fptosi.sat")),
        ("fptoui.sat", saturating("fptoui.sat")),
    ];
    all.extend(["fadd", "fsub", "fdiv"].map(|name| (name, vec![format!("{name} FLAGS TYPE %a, %b")])));
    all.extend(["fptosi", "fptoui"].map(|name| (name, vec![format!("{name} TYPE %a to i8")])));
    all.extend(["sitofp", "uitofp"].map(|name| (name, vec![format!("{name} iWIDTH %bits to TYPE")])));
    all.extend(ROUNDINGS.map(|name| (name, vec![call(name, 1)])));
    all.push(("trunc of floats", vec![call("trunc", 1)]));
    all
}

fn is_binary(form: &str) -> bool {
    form.contains("%a") && form.contains("%b")
}

/// Those that read two floats, with each constant for the first and for the second.
fn with_constants(forms: &[String]) -> Vec<Forms> {
    let binary = || forms.iter().filter(|form| is_binary(form));
    let with = |(name, constant): (&str, f64)| {
        binary().map(|form| form.replace(name, &format!("0x{:016X}", constant.to_bits()))).collect::<Forms>()
    };
    let choices = ["%a", "%b"].into_iter().flat_map(|name| CONSTANTS.map(|constant| (name, constant)));
    choices.map(with).filter(|forms| !forms.is_empty()).collect()
}

fn in_each_format(forms: &[String]) -> Vec<Sample> {
    let has = |text: &str| forms.iter().any(|form| form.contains(text));
    let is_wanted = |&(ty, ..): &(&str, &str, u32)| match ty {
        "double" => !has("double"),
        // To compare the ranks of two numbers of `float`, the solver needs minutes.
        "float" | "bfloat" => !is_binary(&forms[0]),
        _ => true,
    };
    FORMATS
        .into_iter()
        .filter(is_wanted)
        .map(|format| Sample { is_hard: is_binary(&forms[0]) && has("call"), ..sample(forms, format, &FLAGS) })
        .collect()
}

/// One instruction in `half`, with its arithmetic spelled out.
fn with_images(form: &str) -> Sample {
    let sample = sample(&[form.to_owned()], FORMATS[0], &FLAGS[..2]);
    let arity = form.matches('%').count();
    let bounds = |index: usize| {
        let (low, high) = INTERVALS[index % INTERVALS.len()];
        if form.contains("%bits") { (low as i128, high.min(1.0e6) as i128) } else { (rank_of(low), rank_of(high)) }
    };
    let image = |first: usize| (first..first + arity).map(bounds).collect::<Vec<Bounds>>();
    Sample { images: (0..INTERVALS.len()).map(image).collect(), is_hard: true, ..sample }
}

fn sample(forms: &[String], (ty, suffix, width): (&str, &str, u32), flags: &[&str]) -> Sample {
    let mut lines: Vec<String> =
        forms.iter().flat_map(|form| flags.iter().map(|it| form.replace("FLAGS", it))).collect();
    lines.dedup();
    let body = format!("br label %next\nnext:\n{}", lines.join("\n"));
    let parameters = ["TYPE %a", "TYPE %b", "TYPE %c", "i1 %is", "iWIDTH %bits", "double %wide"];
    let is_read = |name: &str| body.split([' ', ',', ')', '\n']).any(|word| word == name);
    let parameters: Vec<_> =
        parameters.into_iter().filter(|it| it.split(' ').any(|it| it.starts_with('%') && is_read(it))).collect();
    let fill = |text: &str| text.replace("TYPE", ty).replace("SUFFIX", suffix).replace("WIDTH", &width.to_string());
    parsed(&fill(&parameters.join(", ")), &fill(&body), width)
}
