//! Changes to globals, metadata and whole modules.

use std::sync::Arc;

use thimble_ir::{
    Attachment, AttachmentKind, Cause, Editor, Expression, Extractor, Form, Global, GlobalKind, Linkage, Literal,
    Metadata, MetadataKind, MetadataNode, Module, Property, Setting, Shape, Symbol, Traits, Type,
};
use thimble_semantics::{Attribute, Flag, Interface, MemoryEffects};

use crate::llvm::verified;
use crate::{parse, value};

const BYTE: Type = Type::Integer(8);

/// The module with each global and its value spelled from the data.
pub fn with_globals_respelled(module: &Module) -> Module {
    let mut editor = module.editor();
    for global in module.globals() {
        match module.written_value(global) {
            Some(value) => editor.define(global, &value),
            None => editor.set_global(global),
        }
    }
    editor.finish().unwrap()
}

#[track_caller]
fn finished(editor: &Editor) -> Module {
    verified(editor.to_bytes());
    editor.finish().unwrap()
}

fn global(name: &str) -> Symbol {
    Symbol::Global(name.into())
}

#[test]
fn each_kind_of_entity_can_be_made() {
    let mut editor = Module::new("made").editor();
    let byte = |pattern| Expression { ty: BYTE, form: Form::Integer(pattern) };
    let body = editor.intern(Shape::Structure { fields: vec![BYTE, BYTE], packed: false });
    let pair = editor.set_structure("a pair", Some(body));
    let contents = Metadata::Tuple([Metadata::Constant(Arc::new(Literal::typed(editor.types(), byte(3))))].into());
    let node = editor.add_metadata(&MetadataNode { is_distinct: true, contents });
    editor.set_named_metadata("notes", std::slice::from_ref(&node));

    let mut table = Global::new("table".into(), GlobalKind::Constant, pair);
    (table.linkage, table.alignment) = (Linkage::LinkOnceOdr, Some(2));
    table.properties.push(Property::Setting(Setting::Comdat, "group".into()));
    table.attachments = table.attachments.with(Attachment { kind: AttachmentKind::Unknown("note".into()), node });
    editor.define(&table, &Expression { ty: pair, form: Form::Aggregate(vec![byte(1), byte(2)]) });
    editor.set_comdat("group", "any");

    let address = Expression { ty: Type::POINTER, form: Form::Global("table".into()) };
    editor.define(&Global::new("other".into(), GlobalKind::Alias, BYTE), &address);
    editor.set_global(&Global::new("outside".into(), GlobalKind::Variable, BYTE));
    let ty = editor.intern(Shape::Function { result: BYTE, parameters: vec![BYTE, BYTE], variadic: true });
    editor.set_global(&Global::function("work".into(), Arc::new(Interface::plain(ty, 2))));
    editor.set_data_layout("E-p:32:32");
    editor.set_triple("powerpc");
    insta::assert_snapshot!(finished(&editor));
}

#[test]
fn instructions_follow_what_they_rest_on() {
    let module = parse(
        "define void @f() { %call = call i8 @g() %load = load i8, ptr @v, !range !0 %wide = load ptr, ptr @v ret void }
         declare i8 @g() @v = global i8 0 !0 = !{i8 0, i8 2}",
    );
    let mut editor = module.editor();
    let mut callee = module.global("g").unwrap().clone();
    let attributes = &mut Arc::make_mut(callee.interface.as_mut().unwrap()).function;
    attributes.extend([Attribute::Memory(MemoryEffects::NONE), Flag::NoUnwind.into(), Flag::WillReturn.into()]);
    editor.set_global(&callee);
    let bound = |pattern| Literal::typed(module.types(), Expression { ty: BYTE, form: Form::Integer(pattern) });
    let contents = Metadata::Tuple([5, 7].map(|it| Metadata::Constant(Arc::new(bound(it)))).into());
    editor.set_metadata(0, &MetadataNode { is_distinct: false, contents });
    editor.set_data_layout("p:32:32");
    let facts = |module: &Module| {
        let function = &module.functions()[0];
        let [call, load, wide] = ["call", "load", "wide"].map(|name| value(function, name));
        let (writes, size) = (function[call].traits().contains(Traits::WRITES), function.access(wide).unwrap().1.size);
        (writes, function[load].promise().unwrap().intervals.clone(), size)
    };
    assert_eq!(facts(&module), (true, vec![(0, 1)], Some(8)));
    assert_eq!(facts(&finished(&editor)), (false, vec![(5, 6)], Some(4)));
}

#[test]
fn a_changed_global_keeps_its_body_or_value() {
    let mut module = parse(
        "@v = global ptr blockaddress(@f, %9) @a = alias i8, ptr @v
         define i8 @f(i8, i8 %x, i8) { br label %9 9: ret i8 %1 }",
    );
    module.functions_mut()[0].mark_edited();
    let mut editor = module.editor();
    for mut global in module.globals().iter().cloned() {
        global.linkage = Linkage::Internal;
        editor.set_global(&global);
    }
    editor.remove_parameter(module.global("f").unwrap(), 0);
    insta::assert_snapshot!(finished(&editor));
}

#[test]
fn renaming_reaches_every_use_and_no_string() {
    let source = "$f = comdat any @s = constant [2 x i8] c\"@f\" @t = global ptr @\"f\" !0 = !{ptr @f}
        define void @f() comdat { call void @f() ; @f\n ret void } define void @g() { novel ptr @f ret void }";
    let module = Module::parse(source).unwrap();
    let mut editor = module.editor();
    editor.rename("f", "a longer name");
    let mut table = module.global("t").unwrap().clone();
    table.kind = GlobalKind::Constant;
    editor.set_global(&table);
    insta::assert_snapshot!(editor.finish().unwrap());
    editor.remove(&global("g"));
    finished(&editor);
}

#[test]
fn an_edit_that_breaks_the_module_is_an_error() {
    let mut editor = parse("@a = global i8 0 @b = global ptr @a").editor();
    assert!(editor.is_used(&global("a")) && !editor.is_used(&global("b")));
    let mut clash = editor.clone();
    clash.rename("b", "a");
    assert_eq!(clash.finish().unwrap_err().cause, Cause::Redefined("`@a`".into()));
    editor.remove(&global("a"));
    assert_eq!(editor.finish().unwrap_err().cause, Cause::Undefined("`@a`".into()));
}

#[test]
fn what_a_function_needs_stays() {
    let needed =
        "@a = global i8 0\n@b = global ptr @a\n\ndefine ptr @f() #0 {\n  ret ptr @b\n}\n\nattributes #0 = { cold }\n";
    let mut editor = parse(&format!("; note\n@c = global ptr @c {needed}declare void @g() !0 = !{{}}")).editor();
    assert!(editor.remove_unused() && !editor.remove_unused());
    assert_eq!(finished(&editor).to_string(), needed);
}

#[test]
fn joined_modules_keep_their_own_nodes_and_groups() {
    let mut editor =
        parse("declare i8 @g(ptr) define i8 @f(ptr %p) #0 { %x = load i8, ptr %p, !range !0 ret i8 %x } attributes #0 = { cold } !0 = !{i8 0, i8 2}").editor();
    let other = "target triple = \"arm\" declare i8 @f(ptr) attributes #0 = { hot } !0 = !{i8 4, i8 6}
        define i8 @g(ptr %p) #0 { %x = load i8, ptr %p, !range !0 ret i8 %x }";
    editor.join(Editor::parse(other).unwrap());
    let module = finished(&editor);
    let facts = |name| {
        let function = module.function(name).unwrap();
        let is_hot = function.signature().interface.function.has(Flag::Hot);
        (is_hot, function[value(function, "x")].promise().unwrap().intervals.clone())
    };
    assert_eq!([facts("f"), facts("g")], [(false, vec![(0, 1)]), (true, vec![(4, 5)])]);
    assert_eq!(module.triple(), None);
}

#[test]
fn an_extracted_function_is_visible_and_has_only_what_it_needs() {
    let module = parse(
        "%t = type { i8 } @v = global %t zeroinitializer @w = global i8 0 define void @g() { store i8 0, ptr @w ret void }
         define internal ptr @f() !prof !0 { call void @g() ret ptr @v } !0 = !{!\"function_entry_count\", i64 1}",
    );
    let (extractor, function) = (Extractor::new(&module), module.function("f").unwrap());
    let extracted = parse(&verified(extractor.extract(function, 1000).unwrap()));
    let globals: Vec<_> = extracted.globals().iter().map(|it| (&*it.name, it.linkage, it.is_defined)).collect();
    assert_eq!(globals, [("v", true), ("f", true), ("g", false)].map(|(name, it)| (name, Linkage::External, it)));
    assert_eq!(extracted.global("f").unwrap().attachments.get(MetadataKind::Profile), None);
    assert_eq!(extractor.extract(function, 80), None);
}

#[test]
fn a_function_from_another_module_counts_as_edited() {
    let mut module = parse("define i8 @f() { %x = call i8 @g() ret i8 %x } declare i8 @g()");
    let other = parse("declare range(i8 0, 2) i8 @g() define i8 @f() { %x = call i8 @g() ret i8 1 }");
    module.functions_mut()[0] = other.functions()[0].clone();
    assert!(module.to_string().contains("ret i8 1"));
    let refreshed = module.refreshed();
    let function = &refreshed.functions()[0];
    assert_eq!(function[value(function, "x")].promise().unwrap().intervals, []);
}
