set -e
cp vendor/curly/index.js src/braces.js
sed 's|../vendor/curly/index.js|./braces.js|' src/pattern.js >edited
mv edited src/pattern.js
