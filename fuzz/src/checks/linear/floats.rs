//! Small programs that test floats, compute with them and report their comparisons.

use thimble_validate::dice::Dice;

const PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
/// Numbers that every format has.
const CONSTANTS: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 255.0, 49152.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const UNARY: [&str; 5] = ["fabs", "sqrt", "floor", "round", "fabs"];
const BINARY: [&str; 4] = ["minnum", "maxnum", "minimum", "maximumnum"];

pub(super) fn program(dice: &mut Dice) -> String {
    let (ty, suffix) =
        dice.pick(&[("half", "f16"), ("half", "f16"), ("bfloat", "bf16"), ("float", "f32"), ("double", "f64")]);
    let mut writer = Writer { dice, ty, suffix, lines: Vec::new(), values: vec!["%a".to_owned(), "%b".to_owned()] };
    // Inputs that are drawn at random seldom are a constant of the program, or beside one.
    for (name, number) in [("%a", "%x"), ("%b", "%y")] {
        let (constant, is_special) = (writer.constant(), writer.emit("trunc i8 %k to i1".to_owned()));
        let chosen = writer.emit(format!("select i1 {is_special}, {ty} {constant}, {ty} {number}"));
        writer.lines.push(format!("  {name} = freeze {ty} {chosen}"));
    }
    (0..10).for_each(|_| writer.statement());
    let declare =
        |name: &str, arity: usize| format!("declare {ty} @llvm.{name}.{suffix}({})\n", vec![ty; arity].join(", "));
    let intrinsics = UNARY[1..].iter().map(|name| declare(name, 1)).chain(BINARY.map(|name| declare(name, 2)));
    format!(
        "declare void @report(i1)\ndeclare i1 @llvm.is.fpclass.{suffix}({ty}, i32)\n{}{}\
         define void @f({ty} noundef %x, {ty} noundef %y, i8 noundef %k) {{\nentry:\n{}\n  br label %done\ndone:\n  ret void\n}}\n",
        intrinsics.collect::<String>(),
        declare("fmuladd", 3),
        writer.lines.join("\n"),
    )
}

struct Writer<'a, 'dice, 'data> {
    dice: &'a mut Dice<'dice, 'data>,
    ty: &'static str,
    suffix: &'static str,
    lines: Vec<String>,
    values: Vec<String>,
}

impl Writer<'_, '_, '_> {
    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("  {name} = {instruction}"));
        name
    }

    fn constant(&mut self) -> String {
        format!("0x{:016X}", self.dice.pick(&CONSTANTS).to_bits())
    }

    fn variable(&mut self) -> String {
        self.dice.pick_recent(&self.values).expect("there are parameters")
    }

    fn operand(&mut self) -> String {
        if self.dice.chance(60) { self.constant() } else { self.variable() }
    }

    fn comparison(&mut self) -> String {
        let (ty, suffix, left, right) = (self.ty, self.suffix, self.variable(), self.operand());
        let instruction = match self.dice.below(10) {
            0 => format!(
                "call i1 @llvm.is.fpclass.{suffix}({ty} {left}, i32 {})",
                self.dice.pick(&[3, 516, 519, 32, 96, 28, 768])
            ),
            1 => {
                let conversion = self.dice.pick(&["fptosi", "fptoui"]);
                let integer = self.emit(format!("{conversion} {ty} {left} to i8"));
                format!(
                    "icmp {} i8 {integer}, {}",
                    self.dice.pick(&["slt", "ugt", "eq"]),
                    self.dice.pick(&[0, 1, 2, -1])
                )
            }
            _ => format!("fcmp {} {ty} {left}, {right}", self.dice.pick(&PREDICATES)),
        };
        self.emit(instruction)
    }

    fn arithmetic(&mut self) -> String {
        let (ty, suffix, left, right) = (self.ty, self.suffix, self.variable(), self.operand());
        let (first, second) = if self.dice.chance(25) { (&right, &left) } else { (&left, &right) };
        match self.dice.below(12) {
            0..=4 => {
                let (op, flags) =
                    (self.dice.pick(&["fadd", "fsub", "fmul", "fdiv"]), self.dice.pick(&["", "", "", "nsz", "nnan"]));
                format!("{op} {flags} {ty} {first}, {second}")
            }
            5 => format!("fneg {ty} {left}"),
            6 | 7 => format!("call {ty} @llvm.{}.{suffix}({ty} {left})", self.dice.pick(&UNARY)),
            8 => format!("call {ty} @llvm.{}.{suffix}({ty} {first}, {ty} {second})", self.dice.pick(&BINARY)),
            9 => format!("call {ty} @llvm.fmuladd.{suffix}({ty} {left}, {ty} {}, {ty} {right})", self.variable()),
            10 => format!("select i1 {}, {ty} {first}, {ty} {second}", self.comparison()),
            _ => format!("{} i8 %k to {ty}", self.dice.pick(&["sitofp", "uitofp"])),
        }
    }

    fn statement(&mut self) {
        match self.dice.below(10) {
            0..=2 => {
                let (condition, next) = (self.comparison(), format!("b{}", self.lines.len()));
                self.lines.push(format!("  br i1 {condition}, label %{next}, label %done\n{next}:"));
            }
            3..=5 => {
                let instruction = self.arithmetic();
                let name = self.emit(instruction);
                self.values.push(name);
            }
            _ => {
                let condition = self.comparison();
                self.lines.push(format!("  call void @report(i1 {condition})"));
            }
        }
    }
}
