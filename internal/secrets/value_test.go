package secrets_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/calhook/calhook/internal/secrets"
)

// In these values, K stands for a real key.
const realKey = "whsec_Zq81mT0xw+4/Lb7c=="

var (
	good = []string{
		"K", " K\r\n", "\uFEFFK\u200B", `"K"`, `"K\n"` + "\n", `{"secret":"K"}`, "{\r\n  \"\": \" K\"\r\n}",
		"'K'", "“K”", "‘K’", "`K`",
		"CALBERRY_SECRET=K", `export X="K"`, "export X='K';", "webhookSecret = K", `$env:X = "K"`, "set X=K\r\n",
	}
	bad = map[string]string{
		"": "empty", " \n": "empty", `""`: "empty", `{"a":""}`: "empty",
		`{}`: "exactly one", `{"a":"K","b":"c"}`: "exactly one", `{"a":"K","a":"c"}`: "exactly one", `{"a":1}`: "exactly one",
		`{a:K}`: "exactly one", `["K"]`: "exactly one", `"K`: "quote", `'K`: "quotes", `"'K'"`: "quotes",
		"K\nK": "line break", "\xff\xfew\x00": "UTF-16", "w\x00h\x00": "UTF-16", "K\xff": "UTF-8",
		"y": "under 16", "null\n": "under 16", "whsec_012345678": "under 16",
		"https://abc123.execute-api.us-east-1.amazonaws.com/calberry": "URL",
		"abc123.execute-api.us-east-1.amazonaws.com/calberry":         "URL",
		"arn:aws:secretsmanager:us-east-1:000000000000:secret:a":      "ARN",
		"whsec_••••1a2b":                                              "masked", "whsec_************1a2b": "masked", "whsec_Zq81mT0xw4Lb…": "masked",
		"whsec_Zq81mT0xw4Lb...": "masked", "whsec_XXXXXXXXXXXXXXXX": "masked", "whsec_000000000000000": "placeholder",
		"<the signing secret>": "placeholder", "whsec_your_secret_here": "placeholder", "REPLACE_ME_BEFORE_DEPLOY": "placeholder",
		"$CALSPARK_WEBHOOK_SECRET": "placeholder", "${{ secrets.CALSPARK }}": "placeholder", "%CALSPARK_WEBHOOK%": "placeholder",
		"Bearer K": "spaces", "whsec_Zq81mT0xw\u00a04Lb7c": "spaces",
		"secret:K": "more in it", "K,": "more in it", "KK": "more in it", "whsec_Zq81mT0xw\u200b4Lb7c": "more in it",
		secrets.Example: "public example",
	}
)

func spell(value string) string {
	if strings.Contains(value, "HOOK") || strings.Contains(value, "CALSPARK") {
		return value
	}
	return strings.ReplaceAll(value, "K", realKey)
}

func TestParse(t *testing.T) {
	var rule secrets.Rule
	for _, value := range good {
		if key, err := rule.Parse(spell(value), true); key != realKey || err != nil {
			t.Errorf("%q: got %q, %v", value, key, err)
		}
	}
	for value, cause := range bad {
		if key, err := rule.Parse(spell(value), true); key != "" || err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "whsec") {
			t.Errorf("%q: got %q, %v", value, key, err)
		}
	}
}

func TestRulesDiffer(t *testing.T) {
	prefixed, phrases := secrets.Rule{Prefix: "whsec_"}, secrets.Rule{Phrases: true}
	if _, err := prefixed.Parse("Zq81mT0xw4Lb7cVn2", true); err == nil || !strings.Contains(err.Error(), "start with whsec_") {
		t.Errorf("no prefix gave %v", err)
	}
	if key, err := phrases.Parse("Zoë's nine lamps, all lit\n", true); key != "Zoë's nine lamps, all lit" {
		t.Errorf("a phrase gave %q, %v", key, err)
	}
	for _, value := range []string{"too short", "https://example.com/github", "your secret goes here"} {
		if _, err := phrases.Parse(value, true); err == nil {
			t.Errorf("%q passed as a phrase", value)
		}
	}
}

// The rule must not refuse what a vendor does issue.
func TestRandomKeysPass(t *testing.T) {
	for i := range 5000 {
		random := sha256.Sum256(fmt.Append(nil, i))
		for _, key := range []string{
			hex.EncodeToString(random[:16]), base64.StdEncoding.EncodeToString(random[:]), "whsec_" + base64.URLEncoding.EncodeToString(random[:]),
		} {
			if got, err := (secrets.Rule{}).Parse(key, true); got != key {
				t.Fatalf("%s gave %q, %v", key, got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, value := range good {
		f.Add(spell(value))
	}
	for value := range bad {
		f.Add(spell(value))
	}
	rule := secrets.Rule{Phrases: true}
	f.Fuzz(func(t *testing.T, value string) {
		key, err := rule.Parse(value, true)
		if (key == "") != (err != nil) || key != strings.TrimSpace(key) {
			t.Fatalf("got %q, %v", key, err)
		}
		if err != nil {
			return
		}
		// "calhook secret set" stores the bare key.
		asObject, _ := json.Marshal(map[string]string{"secret": key})
		for _, saved := range []string{key, string(asObject)} {
			if again, err := rule.Parse(saved, true); again != key {
				t.Fatalf("%q saved as %q reads as %q, %v", key, saved, again, err)
			}
		}
	})
}
