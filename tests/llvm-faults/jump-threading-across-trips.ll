; wrong-result: opt-22 -S -passes=jump-threading -jump-threading-across-loop-headers
; @repeats counts 3 repeats, so @main returns 0. The result takes the elements of two trips for one value.
@samples = constant [8 x i32] [i32 4, i32 4, i32 9, i32 2, i32 2, i32 2, i32 7, i32 4]

define i32 @repeats(ptr %p, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %tail ]
  %last = phi i32 [ -1, %entry ], [ %now, %tail ]
  %seen = phi i32 [ 0, %entry ], [ %seen.next, %tail ]
  %at = getelementptr i32, ptr %p, i64 %i
  %now = load i32, ptr %at
  %same = icmp eq i32 %last, %now
  br i1 %same, label %bump, label %tail
bump:
  %more = add i32 %seen, 1
  br label %tail
tail:
  %seen.next = phi i32 [ %more, %bump ], [ %seen, %head ]
  %i.next = add i64 %i, 1
  %go = icmp ult i64 %i.next, %n
  br i1 %go, label %head, label %out
out:
  ret i32 %seen.next
}

define i32 @main() {
entry:
  %got0 = call i32 @repeats(ptr @samples, i64 8)
  %bad0 = icmp ne i32 %got0, 3
  %status = zext i1 %bad0 to i32
  ret i32 %status
}
