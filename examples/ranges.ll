; if (x < 10) foo();
; if (x + 1 > 20) bar();
;
; No constant decides the second test, but the range of x does: after foo(), x + 1 is at most 10.
define void @ranges(i32 noundef %x) {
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

declare void @foo()
declare void @bar()
