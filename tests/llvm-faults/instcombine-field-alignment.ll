; wrong-result: opt-22 -S -passes=instcombine
; The result loads the field with an alignment of 4.
define i32 @f(ptr %p) {
  %pair = load { i8, i32 }, ptr %p, align 2
  %r = extractvalue { i8, i32 } %pair, 1
  ret i32 %r
}
