//! Small programs of counters, offsets and pointers, with guards, joins and loops, which report their comparisons.

use std::fmt::Write;

use thimble_validate::dice::Dice;

const PREDICATES: [&str; 12] = ["ult", "ult", "ule", "ugt", "uge", "ne", "ne", "eq", "slt", "sle", "sgt", "sge"];
/// How many variables a program assigns. In SSA form each has a phi at each join.
const VARIABLES: usize = 3;

pub(super) fn program(dice: &mut Dice) -> String {
    let width = dice.pick(&[3, 4, 4, 8, 8, 32, 64, 64]);
    let names = ["%a", "%b", "%c"].map(String::from);
    let parameters =
        names.each_ref().map(|name| format!("i{width}{} {name}", dice.pick(&[" noundef", " noundef", ""])));
    let variables = std::array::from_fn(|_| dice.pick(&["0", "0", "1", "%a", "%b"]).to_owned());
    let (text, block) = (String::new(), "entry".to_owned());
    let mut writer = Writer { dice, width, text, block, count: 0, variables, values: names.to_vec() };
    writer.statements(3);
    let (parameters, body) = (parameters.join(", "), writer.text);
    let declare = |name: &str| format!("declare i{width} @llvm.{name}.i{width}(i{width}, i{width})\n");
    let declarations = ["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat"].map(declare).concat();
    format!(
        "@cells = global [300 x i8] zeroinitializer\ndeclare void @report(i1)\n{declarations}\
         define void @f({parameters}) {{\nentry:\n{body}  br label %done\ndone:\n  ret void\n}}\n"
    )
}

struct Writer<'a, 'dice, 'data> {
    dice: &'a mut Dice<'dice, 'data>,
    width: u32,
    text: String,
    /// The label of the block that is being written.
    block: String,
    count: usize,
    variables: [String; VARIABLES],
    /// The integer values that are available in that block.
    values: Vec<String>,
}

impl Writer<'_, '_, '_> {
    fn fresh(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("{stem}{}", self.count)
    }

    fn line(&mut self, text: String) {
        writeln!(self.text, "  {text}").expect("a string has room");
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn begin(&mut self, label: &str) {
        writeln!(self.text, "{label}:").expect("a string has room");
        self.block = label.to_owned();
    }

    fn operand(&mut self) -> String {
        match self.dice.below(20) {
            0..=7 => self.dice.pick(&self.variables),
            8 => self.dice.pick(&["0", "1", "2", "3", "-1", "0", "1", "2", "undef"]).to_owned(),
            _ => self.dice.pick_recent(&self.values).expect("there are parameters"),
        }
    }

    fn flags(&mut self) -> &'static str {
        self.dice.pick(&["", "", "", "nuw", "nsw", "nuw nsw"])
    }

    fn arithmetic(&mut self) -> String {
        let (ty, left, right) = (format!("i{}", self.width), self.operand(), self.operand());
        let (flags, small, count) = (self.flags(), 1 + self.dice.below(3), 1 + self.dice.below(2));
        let instruction = match self.dice.below(16) {
            0..=2 => format!("add {flags} {ty} {left}, {right}"),
            3..=5 => format!("sub {flags} {ty} {left}, {right}"),
            6 | 7 => format!("add {flags} {ty} {left}, {}", self.dice.pick(&[1, 1, 2, 3, -1, -2])),
            8 => format!("mul {flags} {ty} {left}, {small}"),
            9 => format!("shl {flags} {ty} {left}, {count}"),
            10 => format!("{} {ty} {left}, {small}", self.dice.pick(&["udiv", "udiv exact", "urem", "sdiv", "srem"])),
            11 => format!("{} {ty} {left}, {count}", self.dice.pick(&["lshr", "lshr", "ashr", "lshr exact"])),
            12 => format!(
                "{} {ty} {left}, {}",
                self.dice.pick(&["and", "or", "or disjoint", "xor"]),
                self.dice.pick(&[1, 3, -1, -2, -4])
            ),
            13 => {
                let name = self.dice.pick(&["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat"]);
                format!("call {ty} @llvm.{name}.{ty}({ty} {left}, {ty} {right})")
            }
            14 => format!("select i1 {}, {ty} {left}, {ty} {right}", self.comparison()),
            _ if self.dice.chance(20) => format!("freeze {ty} {left}"),
            _ => {
                let narrow = self.emit(format!("trunc {flags} {ty} {left} to i{}", self.width - 1));
                format!("{} i{} {narrow} to {ty}", self.dice.pick(&["zext", "zext nneg", "sext"]), self.width - 1)
            }
        };
        let name = self.emit(instruction);
        self.values.push(name.clone());
        name
    }

    fn address(&mut self, base: &str) -> String {
        let flags = self.dice.pick(&["", "inbounds", "inbounds", "inbounds nuw", "nusw", "nuw"]);
        let (element, index) = (self.dice.pick(&["i8", "i8", "i16", "[3 x i8]"]), self.operand());
        self.emit(format!("getelementptr {flags} {element}, ptr {base}, i{} {index}", self.width))
    }

    fn comparison(&mut self) -> String {
        let predicate = self.dice.pick(&PREDICATES);
        if self.dice.chance(10) {
            let (first, second) = (self.address("@cells"), self.address("@cells"));
            let first = if self.dice.chance(50) { self.address(&first) } else { first };
            return self.emit(format!("icmp {predicate} ptr {first}, {second}"));
        }
        let left = if self.dice.chance(40) { self.arithmetic() } else { self.operand() };
        let right = self.operand();
        self.emit(format!("icmp {predicate} i{} {left}, {right}", self.width))
    }

    fn condition(&mut self) -> String {
        let first = self.comparison();
        if self.dice.chance(80) {
            return first;
        }
        let second = self.comparison();
        let forms = [
            format!("and i1 {first}, {second}"),
            format!("or i1 {first}, {second}"),
            format!("select i1 {first}, i1 {second}, i1 false"),
        ];
        let form = self.dice.pick(&forms);
        self.emit(form)
    }

    /// Goes on in a new block if a condition holds, and otherwise to `exit`.
    fn leave_unless(&mut self, condition: &str, exit: &str) {
        let next = self.fresh("b");
        self.line(format!("br i1 {condition}, label %{next}, label %{exit}"));
        self.begin(&next);
    }

    fn step(&mut self, variable: usize) {
        let (flags, stride) = (self.flags(), self.dice.pick(&[1, 1, 1, 1, 2, 3, -1, -1, -2]));
        let flags = if stride < 0 && flags.contains("nuw") { "" } else { flags };
        self.variables[variable] =
            self.emit(format!("add {flags} i{} {}, {stride}", self.width, self.variables[variable]));
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..1 + depth + self.dice.below(3) {
            let variable = self.dice.below(VARIABLES);
            match self.dice.below(if depth > 0 { 12 } else { 9 }) {
                0..=3 => {
                    let condition = self.condition();
                    self.line(format!("call void @report(i1 {condition})"));
                }
                4 | 5 => {
                    let condition = self.condition();
                    self.leave_unless(&condition, "done");
                }
                6 | 7 => self.step(variable),
                8 => self.variables[variable] = self.arithmetic(),
                9 => self.fork(depth - 1),
                _ => self.repeat(variable, depth.saturating_sub(1 + self.count / 16)),
            }
        }
    }

    fn fork(&mut self, depth: usize) {
        let (condition, labels) = (self.condition(), [(); 3].map(|()| self.fresh("b")));
        self.line(format!("br i1 {condition}, label %{}, label %{}", labels[0], labels[1]));
        let (variables, known) = (self.variables.clone(), self.values.len());
        let [(first, one), (second, other)] = [0, 1].map(|side| {
            self.begin(&labels[side]);
            self.statements(depth / 2);
            self.line(format!("br label %{}", labels[2]));
            self.values.truncate(known);
            (self.block.clone(), std::mem::replace(&mut self.variables, variables.clone()))
        });
        self.begin(&labels[2]);
        self.variables = std::array::from_fn(|it| {
            self.emit(format!("phi i{} [ {}, %{first} ], [ {}, %{second} ]", self.width, one[it], other[it]))
        });
    }

    /// A loop that steps one variable toward a bound, and tests it first or else last.
    fn repeat(&mut self, counter: usize, depth: usize) {
        let (bound, predicate, is_rotated) = (self.operand(), self.dice.pick(&PREDICATES), self.dice.chance(50));
        let test = |this: &mut Self, exit: &str| {
            let condition = this.emit(format!("icmp {predicate} i{} {}, {bound}", this.width, this.variables[counter]));
            this.leave_unless(&condition, exit);
        };
        let ([header, exit], known) = ([(); 2].map(|()| self.fresh("b")), self.values.len());
        if is_rotated {
            test(self, "done");
        }
        self.line(format!("br label %{header}"));
        let (entry, phis) = (self.block.clone(), [(); VARIABLES].map(|()| self.fresh("%v")));
        self.begin(&header);
        let (hole, starts) = (self.text.len(), std::mem::replace(&mut self.variables, phis.clone()));
        if !is_rotated {
            test(self, &exit);
        }
        self.statements(depth);
        self.step(counter);
        if is_rotated {
            test(self, &exit);
        }
        self.line(format!("br label %{header}"));
        let phi = |it: usize| {
            format!(
                "  {} = phi i{} [ {}, %{entry} ], [ {}, %{} ]\n",
                phis[it], self.width, starts[it], self.variables[it], self.block
            )
        };
        self.text.insert_str(hole, &(0..VARIABLES).map(phi).collect::<String>());
        self.begin(&exit);
        self.values.truncate(known);
        if !is_rotated {
            self.variables = phis;
        }
    }
}
