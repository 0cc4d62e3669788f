; RUN: opt -load-pass-plugin=%plugin -passes=shift -S < %s \
; RUN:   | FileCheck %s

; CHECK-LABEL: @exact(
; CHECK: ashr i32 %x, 2
define i32 @exact(i32 %x) {
  %y = sdiv exact i32 %x, 4
  ret i32 %y
}

; CHECK-LABEL: @rounding(
; CHECK: sdiv i32 %x, 4
define i32 @rounding(i32 %x) {
  %y = sdiv i32 %x, 4
  ret i32 %y
}
