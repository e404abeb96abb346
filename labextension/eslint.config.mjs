import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['lib'] },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [
      js.configs.recommended,
      typescript.configs.recommendedTypeChecked,
      reactHooks.configs['recommended-latest']
    ],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      curly: 'error',
      eqeqeq: 'error',
      // A Lumino signal takes a method and its object apart: `connect(this._update, this)`.
      '@typescript-eslint/unbound-method': 'off'
    }
  }
);
