; wrong-result: opt-22 -S -passes=loop-versioning-licm
; If %index is out of bounds and %write is false, the original returns, and the result branches on poison.
define void @f(ptr %base, i64 %index, ptr %from, i1 noundef %write) {
entry:
  %to = getelementptr inbounds i32, ptr %base, i64 %index
  br label %loop
loop:
  %value = load i32, ptr %from, align 4
  br i1 %write, label %store, label %latch
store:
  store i32 0, ptr %to, align 4
  br label %latch
latch:
  br i1 true, label %end, label %loop
end:
  ret void
}
