; wrong-result: opt-22 -S -passes=slp-vectorizer -mtriple=x86_64-unknown-linux-gnu -slp-threshold=-100 -mcpu=x86-64-v3
; The original returns undef, and the result poison.
define i32 @f() {
entry:
  br i1 false, label %first, label %late
late:
  br label %first
first:
  %a = phi i32 [ 0, %entry ], [ 0, %late ]
  %b = phi i32 [ 0, %entry ], [ 0, %late ]
  br label %second
second:
  %c = phi i32 [ %a, %first ]
  %d = phi i32 [ undef, %first ]
  %part = add i32 %c, %d
  %sum = add i32 %part, %b
  ret i32 %sum
}
