//! Types as text.

use super::{CHAR_IS_SIGNED, FLOAT, Id, Kind, Length, Types};

impl Types {
    /// As messages and `tostring` show it.
    pub fn name(&self, id: Id) -> String {
        self.declare(id, String::new())
    }

    /// The type `id`, around the part of a declarator that has been written so far.
    fn declare(&self, id: Id, inner: String) -> String {
        let qualifiers = self[id].qualifiers;
        let words = [
            (qualifiers.is_const, "const"),
            (qualifiers.is_volatile, "volatile"),
            (qualifiers.is_narrow, "__ptr32"),
        ];
        let words = words.into_iter().filter(|word| word.0).map(|word| word.1);
        let spaced = |parts: &mut dyn Iterator<Item = &str>| {
            Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" ")
        };
        let enclosed = if inner.starts_with(['*', '&']) { format!("({inner})") } else { inner.clone() };
        let tagged = |keyword: &str, tag: &Option<Box<[u8]>>| match tag {
            Some(tag) => format!("{keyword} {}", String::from_utf8_lossy(tag)),
            None => format!("{keyword} {}", self[id].plain),
        };
        let base = match self[id].kind {
            Kind::Pointer(target) => {
                return self.declare(target, format!("*{}", spaced(&mut words.chain([&*inner]))));
            }
            Kind::Reference(target) => return self.declare(target, format!("&{inner}")),
            Kind::Function { result, .. } => return self.declare(result, enclosed + "()"),
            Kind::Array(element, Length::Fixed(count)) => {
                return self.declare(element, format!("{enclosed}[{count}]"));
            }
            Kind::Array(element, Length::Variable) => return self.declare(element, enclosed + "[?]"),
            Kind::Array(element, Length::Unknown) => return self.declare(element, enclosed + "[]"),
            Kind::Enum(index) => tagged("enum", &self.enumerations[index].tag),
            Kind::Record(index) => tagged(
                if self.records[index].is_union { "union" } else { "struct" },
                &self.records[index].tag,
            ),
            Kind::Integer { size: size @ 8.., is_signed } => {
                format!("{}int{}_t", if is_signed { "" } else { "u" }, u32::from(size) * 8)
            }
            Kind::Integer { size, is_signed } => {
                let is_plain = is_signed == (size > 1 || CHAR_IS_SIGNED);
                let sign = if is_signed { "signed " } else { "unsigned " };
                format!(
                    "{}{}",
                    if is_plain { "" } else { sign },
                    ["char", "short", "int"][size.ilog2() as usize]
                )
            }
            Kind::Float { size } => ["float", "double", "long double"][size.ilog2() as usize - 2].into(),
            Kind::Complex(part) => if part == FLOAT { "complex float" } else { "complex" }.into(),
            Kind::Vector(lane, _) => {
                format!("{} __attribute__((vector_size({})))", self.name(lane), self.size(id).unwrap_or(0))
            }
            Kind::Void => "void".into(),
            Kind::Bool { .. } => "bool".into(),
            Kind::Type => "ctype".into(),
        };
        spaced(&mut words.chain([&*base, &*inner]))
    }
}
