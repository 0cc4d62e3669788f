//! Small programs that test floats, compute with them, carry them round loops and report their comparisons.

use thimble_validate::dice::Dice;

const PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
/// Numbers that every floating-point format represents exactly.
const CONSTANTS: [f64; 12] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 255.0, 49152.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const UNARY: [&str; 5] = ["fabs", "sqrt", "floor", "round", "fabs"];
const BINARY: [&str; 5] = ["minnum", "maxnum", "minimum", "maximumnum", "copysign"];

pub(super) fn program(dice: &mut Dice) -> String {
    let (ty, suffix) =
        dice.pick(&[("half", "f16"), ("half", "f16"), ("bfloat", "bf16"), ("float", "f32"), ("double", "f64")]);
    let (block, values) = ("entry".to_owned(), vec!["%a".to_owned(), "%b".to_owned()]);
    let mut writer = Writer { dice, ty, suffix, lines: Vec::new(), block, values };
    // Random inputs are seldom equal or adjacent to a constant of the program.
    for (name, number) in [("%a", "%x"), ("%b", "%y")] {
        let (constant, is_special) = (writer.constant(), writer.emit("trunc i8 %k to i1".to_owned()));
        let chosen = writer.emit(format!("select i1 {is_special}, {ty} {constant}, {ty} {number}"));
        writer.lines.push(format!("  {name} = freeze {ty} {chosen}"));
    }
    for _ in 0..10 {
        if writer.dice.chance(8) { writer.repeat() } else { writer.statement() }
    }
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
    /// The label of the block that is being written.
    block: String,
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

    fn flags(&mut self) -> &'static str {
        self.dice.pick(&["", "", "", "", "nsz", "nnan"])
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
                self.dice.pick(&[3, 516, 519, 32, 64, 96, 28, 60, 768, 960, 144])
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
            2 => {
                let integer = format!("i{}", suffix.trim_start_matches(['b', 'f']));
                let bits = self.emit(format!("bitcast {ty} {left} to {integer}"));
                format!("icmp {} {integer} {bits}, 0", self.dice.pick(&["slt", "slt", "sgt", "eq"]))
            }
            _ => format!("fcmp {} {ty} {left}, {right}", self.dice.pick(&PREDICATES)),
        };
        self.emit(instruction)
    }

    fn arithmetic(&mut self) -> String {
        let (ty, suffix, left, right) = (self.ty, self.suffix, self.variable(), self.operand());
        let (first, second) = if self.dice.chance(25) { (&right, &left) } else { (&left, &right) };
        let flags = self.flags();
        match self.dice.below(13) {
            0..=4 => format!("{} {flags} {ty} {first}, {second}", self.dice.pick(&["fadd", "fsub", "fmul", "fdiv"])),
            5 => format!("fneg {flags} {ty} {left}"),
            6 | 7 => format!("call {flags} {ty} @llvm.{}.{suffix}({ty} {left})", self.dice.pick(&UNARY)),
            8 => format!("call {flags} {ty} @llvm.{}.{suffix}({ty} {first}, {ty} {second})", self.dice.pick(&BINARY)),
            9 => {
                format!("call {flags} {ty} @llvm.fmuladd.{suffix}({ty} {left}, {ty} {}, {ty} {right})", self.variable())
            }
            10 => format!("select {flags} i1 {}, {ty} {first}, {ty} {second}", self.comparison()),
            11 if ty == "double" => {
                format!("fpext half {} to double", self.emit(format!("fptrunc double {left} to half")))
            }
            _ => format!("{} i8 %k to {ty}", self.dice.pick(&["sitofp", "uitofp"])),
        }
    }

    /// A loop of four trips that carries one float.
    fn repeat(&mut self) {
        let (ty, start, header) = (self.ty, self.operand(), format!("b{}", self.lines.len()));
        self.lines.push(format!("  br label %{header}\n{header}:"));
        let (entry, hole) = (std::mem::replace(&mut self.block, header.clone()), self.lines.len());
        self.lines.push(String::new());
        self.values.push(format!("%{header}.carried"));
        (0..self.dice.below(4)).for_each(|_| self.statement());
        let instruction = self.arithmetic();
        let (next, count) = (self.emit(instruction), self.emit(format!("add i2 %{header}.count, 1")));
        let more = self.emit(format!("icmp ne i2 {count}, 0"));
        self.lines.push(format!("  br i1 {more}, label %{header}, label %{header}.end\n{header}.end:"));
        let (flags, latch) = (self.flags(), std::mem::replace(&mut self.block, format!("{header}.end")));
        self.lines[hole] = format!(
            "  %{header}.carried = phi {flags} {ty} [ {start}, %{entry} ], [ {next}, %{latch} ]\n  \
             %{header}.count = phi i2 [ 0, %{entry} ], [ {count}, %{latch} ]"
        );
    }

    fn statement(&mut self) {
        match self.dice.below(10) {
            0..=2 => {
                let (condition, next) = (self.comparison(), format!("b{}", self.lines.len()));
                self.lines.push(format!("  br i1 {condition}, label %{next}, label %done\n{next}:"));
                self.block = next;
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
