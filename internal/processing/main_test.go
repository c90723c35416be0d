package processing_test

import (
	"testing"

	"muster/internal/testenv/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }
