//! The text of a global, from its data. LLVM wants its properties in a fixed order.

use thimble_semantics::{Attribute, Attributes, Cast, Inst, Interface, Types};

use super::spelling::{spell_attributes, spell_prototype, words};
use crate::{
    Attachment, Companion, Expression, Form, Global, GlobalKind, Linkage, Marker, Piece, Property, Quoted, Setting,
    Template, spell_attribute, spell_constant,
};

const VISIBILITY: &[Marker] =
    &[Marker::DsoLocal, Marker::Hidden, Marker::Protected, Marker::DllImport, Marker::DllExport];
const UNNAMED: &[Marker] = &[Marker::UnnamedAddress, Marker::LocalUnnamedAddress];
const SANITIZERS: &[Marker] = &[
    Marker::NoSanitizeAddress,
    Marker::NoSanitizeHardwareAddress,
    Marker::SanitizeMemoryTags,
    Marker::SanitizeDynamicInitialization,
];

/// What is written before and after a global's body or value. `parameters` are the names that a body uses.
pub(crate) fn spell_global(types: &Types, global: &Global, parameters: &[String]) -> [String; 2] {
    let speller = Speller { types, global };
    let space = if global.is_defined { " " } else { "" };
    match &global.interface {
        Some(interface) => [speller.header(interface, parameters) + space, String::new()],
        None => [speller.before_value() + space, speller.after_value()],
    }
}

/// A variable's initial value, or what an alias stands for.
pub(crate) fn spell_value(types: &Types, kind: GlobalKind, value: &Expression) -> String {
    let implies_type = matches!(&value.form, Form::Operation { inst, .. }
        if matches!(**inst, Inst::Gep(_) | Inst::Cast(Cast::Bit | Cast::AddressSpace | Cast::IntegerToPointer)));
    let text = spell_constant(types, value);
    if kind.is_indirect() && !implies_type { format!("{} {text}", types.display(value.ty)) } else { text }
}

struct Speller<'a> {
    types: &'a Types,
    global: &'a Global,
}

impl Speller<'_> {
    fn header(&self, interface: &Interface, parameters: &[String]) -> String {
        let (global, attachments) = (self.global, words(self.attachments()));
        let (opening, closing) = match global.is_defined {
            true => ("define".to_owned(), attachments),
            false => (words(["declare", &attachments]), String::new()),
        };
        let has_space = global.address_space != 0 || self.types.data_layout().program_address_space != 0;
        words([
            opening,
            if global.linkage == Linkage::External { "" } else { global.linkage.name() }.to_owned(),
            words(self.markers(VISIBILITY)),
            self.prototype(interface, parameters),
            words(self.markers(UNNAMED)),
            if has_space { self.address_space() } else { String::new() },
            spell_attributes(self.types, &interface.function),
            words([Setting::Section, Setting::Partition, Setting::Comdat].map(|it| self.setting(it))),
            self.alignment(),
            self.setting(Setting::Collector),
            words(Companion::ALL.iter().map(|&it| self.companion(it))),
            closing,
        ])
    }

    /// From the calling convention to the end of the parameters.
    fn prototype(&self, interface: &Interface, parameters: &[String]) -> String {
        let interface = Interface { function: Attributes::default(), ..interface.clone() };
        let mut text = String::new();
        for piece in Template::new(spell_prototype(self.types, &self.global.name, &interface)).pieces() {
            match piece {
                Piece::Text(part) => text.push_str(part),
                Piece::Operand(number) if number < parameters.len() => text.push_str(&parameters[number]),
                Piece::Operand(_) | Piece::Label(_) => text.truncate(text.trim_end().len()),
            }
        }
        text
    }

    fn before_value(&self) -> String {
        let (global, is_indirect) = (self.global, self.global.kind.is_indirect());
        let is_implied = global.is_defined && global.linkage == Linkage::External;
        words([
            format!("@{} =", Quoted(&global.name)),
            if is_implied { "" } else { global.linkage.name() }.to_owned(),
            words(self.markers(VISIBILITY)),
            self.setting(Setting::ThreadLocal),
            words(self.markers(UNNAMED)),
            if global.address_space != 0 && !is_indirect { self.address_space() } else { String::new() },
            words(self.markers(&[Marker::ExternallyInitialized])),
            format!("{} {}{}", global.kind.name(), self.types.display(global.ty), if is_indirect { "," } else { "" }),
        ])
    }

    fn after_value(&self) -> String {
        let settings = [Setting::Section, Setting::Partition, Setting::CodeModel].map(|it| self.setting(it));
        let parts = settings.into_iter().chain(self.markers(SANITIZERS).map(str::to_owned));
        let parts = parts.chain([self.setting(Setting::Comdat), self.alignment()]).chain(self.attachments());
        let mut text: String = parts.filter(|part| !part.is_empty()).map(|part| format!(", {part}")).collect();
        for property in &self.global.properties {
            if let Property::Attribute(attribute) = property {
                text += if matches!(attribute, Attribute::Unknown(..)) { ", " } else { " " };
                text += &spell_attribute(self.types, attribute);
            }
        }
        text
    }

    fn markers(&self, markers: &[Marker]) -> impl Iterator<Item = &'static str> {
        markers.iter().filter(|&&marker| self.global.has(marker)).map(|marker| marker.name())
    }

    fn setting(&self, setting: Setting) -> String {
        let Some(name) = self.global.setting(setting) else { return String::new() };
        match setting {
            Setting::ThreadLocal => format!("thread_local{name}"),
            Setting::Comdat if *name == self.global.name => "comdat".to_owned(),
            Setting::Comdat => format!("comdat(${})", Quoted(name)),
            Setting::Section | Setting::Partition | Setting::CodeModel | Setting::Collector => {
                format!("{} \"{name}\"", setting.name())
            }
        }
    }

    fn companion(&self, companion: Companion) -> String {
        words(self.global.properties.iter().filter_map(|property| match property {
            Property::Companion(own, value) if *own == companion => {
                Some(format!("{} {} {}", own.name(), self.types.display(value.ty), spell_constant(self.types, value)))
            }
            _ => None,
        }))
    }

    fn address_space(&self) -> String {
        format!("addrspace({})", self.global.address_space)
    }

    fn alignment(&self) -> String {
        self.global.alignment.map(|bytes| format!("align {bytes}")).unwrap_or_default()
    }

    fn attachments(&self) -> impl Iterator<Item = String> {
        self.global.attachments.iter().map(|Attachment { kind, node }| format!("!{} {node}", kind.name()))
    }
}
