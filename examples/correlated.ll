; if (a && b) foo();
; if (!b && c) bar();
;
; Once foo() has run, b is true, so that path can skip the second test of b.
define void @correlated(i1 noundef %a, i1 noundef %b, i1 noundef %c) {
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

declare void @foo()
declare void @bar()
