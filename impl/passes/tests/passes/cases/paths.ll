declare void @foo()
declare void @bar()

; if (a && b) foo(); if (!b && c) bar();
define void @correlated(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %test_b, label %second
test_b:
  br i1 %b, label %call_foo, label %second
call_foo:
  call void @foo()
  br label %second
second:
  br i1 %b, label %done, label %test_c
test_c:
  br i1 %c, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; Only a range decides it: x < 10 on the way in, x + 1 > 20 at the end.
define void @by_range(i32 %x) {
entry:
  %small = icmp slt i32 %x, 10
  br i1 %small, label %call_foo, label %second
call_foo:
  call void @foo()
  br label %second
second:
  %next = add nsw i32 %x, 1
  %large = icmp sgt i32 %next, 20
  br i1 %large, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; The subtraction can wrap.
define void @not_by_range(i32 %x) {
entry:
  %small = icmp slt i32 %x, 10
  br i1 %small, label %call_foo, label %second
call_foo:
  call void @foo()
  br label %second
second:
  %next = sub i32 %x, 1
  %large = icmp sgt i32 %next, 20
  br i1 %large, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

define void @by_relation(i32 %x, i32 %y) {
entry:
  %less = icmp ult i32 %x, %y
  br i1 %less, label %call_foo, label %second
call_foo:
  call void @foo()
  br label %second
second:
  %same = icmp eq i32 %y, %x
  br i1 %same, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; One order says nothing of the other.
define void @not_by_relation(i32 %x, i32 %y) {
entry:
  %less = icmp ult i32 %x, %y
  br i1 %less, label %call_foo, label %second
call_foo:
  call void @foo()
  br label %second
second:
  %signed = icmp slt i32 %y, %x
  br i1 %signed, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

define void @after_a_store(i1 %c, ptr %p) {
entry:
  br i1 %c, label %write, label %second
write:
  store i8 0, ptr %p
  br label %second
second:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

define void @not_where_null_is_valid(i1 %c, ptr %p) null_pointer_is_valid {
entry:
  br i1 %c, label %write, label %second
write:
  store i8 0, ptr %p
  br label %second
second:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; The select becomes a branch on the frozen condition, and that decides the test.
define void @through_a_select(i1 %c, i32 %x) {
entry:
  %chosen = select i1 %c, i32 0, i32 %x
  %is_zero = icmp eq i32 %chosen, 0
  br i1 %is_zero, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; Two cases share their edge, and both ways to it share one copy.
define i32 @shared_copy(i8 %x, i32 %other) {
entry:
  switch i8 %x, label %join [ i8 1, label %one
                              i8 2, label %one
                              i8 3, label %three ]
one:
  call void @foo()
  br label %join
three:
  call void @bar()
  br label %join
join:
  %kind = phi i32 [ 4, %one ], [ 5, %three ], [ %other, %entry ]
  %twice = shl i32 %kind, 1
  %is_low = icmp ult i32 %kind, 6
  br i1 %is_low, label %low, label %high
low:
  ret i32 %twice
high:
  ret i32 0
}

; Only the comparison reads the load, but two branches test the comparison.
define void @one_comparison_tested_twice(ptr %p) {
entry:
  %x = load i32, ptr %p
  %is_small = icmp slt i32 %x, 10
  br i1 %is_small, label %call_foo, label %join
call_foo:
  call void @foo()
  br label %join
join:
  br i1 %is_small, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; Nothing tests `%x`, but the other side is computed from it on one path.
define void @compared_with_its_own_successor(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %step, label %join
step:
  %next = add nsw i32 %x, 1
  br label %join
join:
  %chosen = phi i32 [ %next, %step ], [ %y, %entry ]
  %is_above = icmp sgt i32 %chosen, %x
  br i1 %is_above, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}

; Nothing tests `%base`, but it cancels out.
define void @sums_with_a_common_term(i32 %base, i32 %a, i32 %b, i32 %n) {
entry:
  %sum = add nsw i32 %a, %b
  %fits = icmp slt i32 %sum, %n
  br i1 %fits, label %call_foo, label %join
call_foo:
  call void @foo()
  br label %join
join:
  %start = add nsw i32 %base, %a
  %end = add nsw i32 %start, %b
  %limit = add nsw i32 %base, %n
  %is_inside = icmp slt i32 %end, %limit
  br i1 %is_inside, label %call_bar, label %done
call_bar:
  call void @bar()
  br label %done
done:
  ret void
}
