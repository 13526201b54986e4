package model

import (
	"math/rand/v2"
	"testing"
)

func TestForecastAgreesWithAddingUpTheSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for range 20_000 {
		f := Forecast{Next: 1000 + Money(random.Int64N(2e9)>>random.IntN(20)), Rise: Money(random.Int64N(1e8) >> random.IntN(30))}
		steps, sum := Count(1+random.IntN(300)), Money(0)
		for i := range steps {
			sum += f.Next + Money(i)*f.Rise
		}
		if f.Cost(steps) != sum || f.Buys(sum) != steps || f.Buys(sum-1) != steps-1 {
			t.Fatalf("%#v: %d steps cost %d, not %d, which buys %d, and a nanodollar less %d", f, steps, sum, f.Cost(steps), f.Buys(sum), f.Buys(sum-1))
		}
	}
	if f := (Forecast{Next: Cent}); f.Buys(Off) != Off || f.Buys(-Dollar) != 0 || f.Cost(Off) != Off || (Forecast{}).Buys(Cent) != Off {
		t.Error("the edges are wrong")
	}
}

func TestBurnFadesOnceStepsAreOverdue(t *testing.T) {
	s := Summary{State: Running, Burn: Dollar, Forecast: Forecast{Pace: 30 * Second}}
	if on, late := s.BurnAt(Time(Minute)), s.BurnAt(Time(2*Minute)); on != Dollar || late/Cent != 36 {
		t.Errorf("%s on time, %s a minute late", on, late)
	}
	if s.State = Paused; s.BurnAt(0) != 0 {
		t.Error("a paused session burns")
	}
}
