//! Sizes, offsets and the structure of constants.

use thimble_ir::{Expression, FloatFormat, Form, Inst, Type};
use thimble_semantics::{Extent, Gep, GepFlags};

use crate::llvm::{optimized, verified};
use crate::{parse, value};

const TYPES: &[&str] = &[
    "i1",
    "i24",
    "i64",
    "i128",
    "i200",
    "ptr",
    "ptr addrspace(1)",
    "half",
    "double",
    "x86_fp80",
    "fp128",
    "<3 x i8>",
    "<9 x i1>",
    "<2 x i64>",
    "[3 x i24]",
    "{}",
    "{ i8 }",
    "{ i8, i64, i8 }",
    "<{ i8, i64 }>",
    "%outer",
    "[2 x %outer]",
];

#[test]
fn sizes_and_offsets_are_llvms() {
    for layout in ["", "e-i64:64-i128:128-f80:128-p1:32:32", "E-p:32:32-i64:32-f64:32:64-f80:32-v128:64-a:32"] {
        let mut source = format!(
            "target datalayout = \"{layout}\"\n%outer = type {{ i8, %inner }}\n%inner = type {{ i16, double }}\n"
        );
        for (number, ty) in TYPES.iter().enumerate() {
            source += &format!(
                "define ptr @f{number}(ptr %p) {{ %q = getelementptr {{ i8, [4 x {ty}] }}, ptr %p, i8 -2, i32 1, i16 3 ret ptr %q }}\n"
            );
        }
        let offsets = |source: &str| -> Vec<_> {
            let offset = |function: &thimble_ir::Function| function.offset(value(function, "q")).unwrap().clone();
            parse(source).functions().iter().map(offset).collect()
        };
        let folded = optimized(&source, "instcombine");
        assert_eq!(folded.matches("getelementptr i8,").count(), TYPES.len());
        assert_eq!(offsets(&source), offsets(&folded), "{layout}");
    }
}

fn offset(header: &str, indices: &str) -> Option<(i64, Vec<(usize, i64)>)> {
    let module = parse(&format!("{header} define void @f(ptr %p, i64 %i) {{ %q = getelementptr {indices} ret void }}"));
    let function = &module.functions()[0];
    function.offset(value(function, "q")).map(|offset| (offset.bytes, offset.strides.clone()))
}

#[test]
fn offsets_are_given_only_where_they_are_certain() {
    let nested = "{ i32, [4 x i16] }, ptr %p, i64 %i, i32 1, i64 %i";
    assert_eq!(offset("", nested), Some((4, vec![(1, 12), (3, 2)])));
    assert_eq!(offset("target datalayout = \"p:32:32\"", nested), None);
    assert_eq!(offset("target datalayout = \"p:32:32\"", "i32, ptr %p, i32 1073741824"), None);
    assert_eq!(offset("target triple = \"x86_64\"", nested), None);
    assert_eq!(offset("target triple = \"x86_64\"", "i16, ptr %p, i64 2"), Some((4, vec![])));
    assert_eq!(offset("", "i64, ptr %p, i64 9223372036854775807"), None);
    assert_eq!(offset("", "<vscale x 2 x i8>, ptr %p, i64 1"), None);
}

#[test]
fn accesses_and_allocations() {
    let module = parse("define void @f() { %a = alloca i24, i8 3, align 8 %v = load volatile i24, ptr %a ret void }");
    let function = &module.functions()[0];
    let (alloca, load) = (value(function, "a"), value(function, "v"));
    assert_eq!(function.allocation(alloca).map(|it| (it.element, it.alignment)), Some((Type::Integer(24), Some(8))));
    assert_eq!(function.as_integer(function[alloca].operands[0]), Some(3));
    assert_eq!(function.access(load), Some((alloca, Extent { size: Some(3), plain: false })));
    assert!(matches!(function[load].inst(), Some(Inst::Load(access)) if access.alignment == Some(4)));
}

#[test]
fn named_structures_nest_without_limit_and_may_be_endless() {
    let chain: String = (0..50_000).map(|level| format!("%t{level} = type {{ i8, %t{} }}\n", level + 1)).collect();
    let module = parse(&format!(
        "{chain}%t50000 = type {{}} %endless = type {{ %endless }} @a = external global %t0 @b = external global %endless"
    ));
    let size = |name| module.types().size(module.global(name).unwrap().ty);
    assert_eq!([size("a"), size("b")], [Some(50_000), None]);
}

#[test]
fn initial_values() {
    let source = r#"
        @a = global { i8, [2 x i8], float, ptr } { i8 -1, [2 x i8] c"\\\FF", float 1.5, ptr getelementptr inbounds (i16, ptr @a, i64 1) }
        @b = external global i8
        @c = externally_initialized global i8 0"#;
    verified(source);
    let module = parse(source);
    let initial = |name| module.initializer(module.global(name).unwrap()).map(|it| it.form);
    let Some(Form::Aggregate(fields)) = initial("a") else { panic!() };
    let operands = vec![
        Expression { ty: Type::POINTER, form: Form::Global("a".into()) },
        Expression { ty: Type::Integer(64), form: Form::Integer(1) },
    ];
    let inst = Box::new(Inst::Gep(Gep { flags: GepFlags::INBOUNDS, source: Type::Integer(16) }));
    let address = Form::Operation { inst, operands, in_range: None };
    assert_eq!(fields[2].ty, FloatFormat::Float.ty());
    let forms: Vec<_> = fields.into_iter().map(|field| field.form).collect();
    assert_eq!(forms, [Form::Integer(255), Form::Bytes(vec![b'\\', 255]), Form::Float(0x3FC0_0000), address]);
    assert_eq!([initial("b"), initial("c")], [None, None]);
}
