package store_test

import (
	"testing"

	"muster/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }
